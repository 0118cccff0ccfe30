#pragma once

// A compact stream has a channel of 16 bits, and a counter of 32 that wraps around in place of the time.

#include <cstdint>

#include "hitweave/table.hpp"

namespace hitweave::io {

/// Of all the times that a count may mean, the nearest to `near_ns`.
double unwrapped_ns(std::uint32_t count, double counter_ns, double near_ns);

/// From a table whose first column has the channels, and whose last has times in float64.
Table compacted(const Table& hits, double counter_ns, const Memory& memory);

/// The other way, for counts that are in order.
Table expanded(const Table& hits, double counter_ns);

}  // namespace hitweave::io
