#pragma once

#include "detectors/straws/planes/geometry.hpp"
#include "detectors/straws/planes/model.hpp"

namespace hitweave::straws::planes {

/// Groups the model's layers into modules, and chooses the bases of the search: the one that predicts the other modules
/// best, and then those that make up for the likeliest missing hits. A geometry that cannot fix a track is an
/// `InputError` that says why.
void add_search(const Geometry& geometry, const std::vector<double>& sigma_of_layer, Model& model);

Plane plane_for_kernels(const WirePlane& layer);

}  // namespace hitweave::straws::planes
