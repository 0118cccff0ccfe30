#pragma once

#include <cstdint>
#include <span>

namespace hitweave::io {

/// Whether the entries of a file are slices of one stream rather than collisions, judged by the first rows. Slices
/// never overlap in time, and either abut or are longer than any drift.
bool are_time_slices(std::span<const std::int64_t> entry_of_row, std::span<const double> stamps_ns);

}  // namespace hitweave::io
