#pragma once

#include <optional>
#include <vector>

namespace hitweave::quality {

/// These have no value for an empty sample.
std::optional<double> percent(double part, double whole);
std::optional<double> quantile(std::vector<double> values, double share);
std::optional<double> median(const std::vector<double>& values);

/// Half the central 68 % interval: the standard deviation of a Gaussian, but deaf to tails.
std::optional<double> width(const std::vector<double>& values);

}  // namespace hitweave::quality
