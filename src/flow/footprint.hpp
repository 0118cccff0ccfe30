#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::flow {

/// An upper bound on the device memory that a slice takes, with its input and its tables.
struct Footprint {
  std::size_t per_slice = 0, per_event = 0, per_hit = 1;
  std::size_t most_events = 0, most_hits = 0;  ///< beyond these, a kernel's 32-bit index could overflow

  [[nodiscard]] std::size_t bytes(std::size_t events, std::size_t hits) const {
    return per_slice + per_event * events + per_hit * hits;
  }
  [[nodiscard]] std::size_t hits_in(std::size_t room) const { return (room - std::min(room, bytes(1, 0))) / per_hit; }
};

/// From what the step declares for slices of a few sizes, with columns like these.
Footprint footprint_of(const compute::Step& step, const compute::TableNames& needed,
                       std::span<const ColumnView> columns, bool is_stream);

}  // namespace hitweave::flow
