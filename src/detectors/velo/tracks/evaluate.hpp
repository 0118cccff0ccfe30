#pragma once

// Tracks and vertices against the truth, by LHCb's definitions.

#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::velo {

std::vector<Figure> evaluate_tracks(const Tables& sample, const Tables& result);
std::vector<Figure> evaluate_vertices(const Table& truth, const Table& found);

}  // namespace hitweave::velo
