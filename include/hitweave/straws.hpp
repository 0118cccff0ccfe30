#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "hitweave/table.hpp"

/// What the straw trackers' interfaces share.
namespace hitweave::straws {

/// The next hits of a stream, in time order to within `stream.window_ns`.
struct StreamHits {
  std::span<const std::int32_t> straw;
  std::span<const double> time_ns;
  std::span<const std::int64_t> stamp_ns = {};  ///< used where `time_ns` is empty; see `StreamTiming`

  [[nodiscard]] std::array<ColumnView, 2> columns() const {
    const bool is_stamped = time_ns.empty() && !stamp_ns.empty();
    return {ColumnView("straw", straw), is_stamped ? ColumnView("time_ns", stamp_ns) : ColumnView("time_ns", time_ns)};
  }
};

}  // namespace hitweave::straws
