#pragma once

#include <cstdint>
#include <vector>

#include "detectors/velo/workspace.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::velo {

/// All that the kernels read besides the hits.
struct Constants {
  Model model;
  std::vector<std::uint8_t> masks;

  /// Whether all its pixels are.
  [[nodiscard]] bool is_masked(int sensor) const;
};

Constants build_model(const Conditions& conditions);

/// The conditions' table of sensors, or else the nominal one; `per_channel` gives that of the columns instead.
Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::velo
