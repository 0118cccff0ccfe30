#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/stretch.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::compute {

/// The input of one slice, on the host: whole events, or a stretch of a stream.
struct Portion {
  std::span<const ColumnView> columns;
  std::size_t first_hit, n_hits;
  std::span<const std::uint32_t> event_offsets;  ///< empty for a stream
  Stretch stretch = {};
};

}  // namespace hitweave::compute
