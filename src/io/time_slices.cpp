#include "io/time_slices.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace hitweave::io {

bool are_time_slices(std::span<const std::int64_t> entry_of_row, std::span<const double> stamps_ns) {
  constexpr std::size_t kFirstRows = 1 << 14;
  constexpr double kAbuttingNs = 20;
  constexpr double kLongestEventNs = 500;
  constexpr std::size_t kFewestAbutting = 4;
  struct Span {
    double from, to;
  };
  std::vector<Span> entries;
  for (std::size_t row = 0; row < std::min({kFirstRows, entry_of_row.size(), stamps_ns.size()}); ++row) {
    if (row == 0 || entry_of_row[row] != entry_of_row[row - 1]) entries.push_back({HUGE_VAL, -HUGE_VAL});
    entries.back() = {std::fmin(entries.back().from, stamps_ns[row]), std::fmax(entries.back().to, stamps_ns[row])};
  }
  std::size_t abutting = 0;
  std::size_t long_ones = 0;
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const double length = entries[i - 1].to - entries[i - 1].from;
    const double gap = entries[i].from - entries[i - 1].to;
    if (!(length > 0 && gap >= 0)) continue;
    if (length > kLongestEventNs) {
      ++long_ones;
    } else if (gap < kAbuttingNs) {
      ++abutting;
    }
  }
  return 2 * (abutting + long_ones) >= entries.size() && (long_ones > 0 || abutting >= kFewestAbutting);
}

}  // namespace hitweave::io
