#pragma once

#include <memory>

#include "detectors/velo/tracks/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::velo::tracks {

/// The one list of the step's input, its result columns and its buffers.
void lay_out(compute::Slice& slice, Workspace& work);

/// The step that follows the clustering, and the one that starts from a table of hits.
std::unique_ptr<compute::Step> step_after_clusters(const Conditions& conditions, compute::Device& device);
std::unique_ptr<compute::Step> step_for_table(const Conditions& conditions, compute::Device& device);

Beam beam_in(const Settings& settings);

}  // namespace hitweave::velo::tracks
