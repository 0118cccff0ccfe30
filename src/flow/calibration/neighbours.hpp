#pragma once

#include <vector>

#include "flow/calibration/setup.hpp"

namespace hitweave::calibration {

/// What a straw's own hits say of its offset. The weight is 1 over the variance, and 0 if they say nothing.
struct Estimate {
  double value = 0, weight = 0;
};

/// Pulls each straw's estimate toward the mean of its neighbours, and that mean toward the mean of all straws of its
/// kind. The pull is strong where the estimate's error is large beside the scatter among the straws. Straws side by
/// side share their cables and their electronics.
void shrink_toward_neighbours(const Setup& setup, int kind, const std::vector<Estimate>& estimates,
                              std::vector<double>& offsets);

}  // namespace hitweave::calibration
