#pragma once

// The yardstick for the kernels: as plain as can be, and with no code in common.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "detectors/velo/workspace.hpp"

namespace hitweave::velo {

struct Pixel {
  int sensor, column, row;
  auto operator<=>(const Pixel&) const = default;  // NOLINT(modernize-use-nullptr): clang 14 sees a 0 in it
};

struct PlainCluster {
  int sensor;
  std::int64_t size, column_sum, row_sum;

  [[nodiscard]] std::uint32_t lhcb_id() const;

  /// In mm, along x, y or z.
  [[nodiscard]] double position(const Model& model, int axis) const;
};

/// The pixels of a raw event, without those of its corrupt banks.
std::vector<Pixel> pixels_of(std::span<const std::uint32_t> raw);

/// The 8-connected groups of pixels. Repeats, and pixels outside the detector, do not count.
/// `on_pixel` is told each pixel, with the number of its cluster.
std::vector<PlainCluster> flood_fill(std::vector<Pixel> pixels,
                                     const std::function<void(const Pixel&, std::size_t)>& on_pixel = {});

}  // namespace hitweave::velo
