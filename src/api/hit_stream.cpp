#include "api/hit_stream.hpp"

#include <fmt/format.h>
#include <tbb/parallel_scan.h>

#include <functional>

#include "core/keys.hpp"

namespace hitweave {

void HitStream::add(std::span<const ColumnView> hits, bool ends) {
  columns_.clear();
  if (!hits.empty() || !ends) pick_columns(spec_.hits, hits, columns_);
  for (const ColumnView& column : columns_) {
    if (column.size == columns_.front().size) continue;
    throw InputError(fmt::format("column {} has {} rows, but {} has {}", column.name, column.size,
                                 columns_.front().name, columns_.front().size));
  }
  timeline_.add(columns_, ends);
}

std::span<const compute::Portion> HitStream::cut() {
  return timeline_.cut(executor_.stream_sizes(columns_.empty() ? 0 : columns_.front().size));
}

void HitStream::number_groups(std::span<std::int64_t> begins) {
  if (begins.empty()) return;
  // A part of a stream may start within a group.
  begins.front() = last_group_ < 0 ? 0 : last_group_ + begins.front();
  constexpr std::size_t kRowsPerTask = 1 << 16;
  const auto add_up = [&](const tbb::blocked_range<std::size_t>& rows, std::int64_t sum, bool is_final) {
    for (std::int64_t& value : begins.subspan(rows.begin(), rows.size())) {
      sum += value;
      if (is_final) value = sum;
    }
    return sum;
  };
  const tbb::blocked_range<std::size_t> all(0, begins.size(), kRowsPerTask);
  if (all.is_divisible()) {
    helpers_.execute([&] { tbb::parallel_scan(all, std::int64_t{0}, add_up, std::plus<>()); });
  } else {
    add_up(all, 0, true);
  }
  last_group_ = begins.back();
}

const Tables& HitStream::run(std::span<const ColumnView> hits, bool ends) {
  try {
    add(hits, ends);
    Tables& result = executor_.run([this] { return cut(); });
    sum_into_one_row(result.tables.front());
    number_groups(result.tables.at(1)[spec_.group_column].values<std::int64_t>());
    if (ends) {
      restart();
    } else {
      timeline_.advance();
      is_open_ = true;
    }
    return result;
  } catch (...) {
    restart();
    throw;
  }
}

const Tables& HitStream::run_whole(std::span<const ColumnView> hits) {
  restart();
  return run(hits, true);
}

std::span<const compute::Portion> HitStream::cut_whole(std::span<const ColumnView> hits) {
  restart();
  add(hits, true);
  return cut();
}

void HitStream::restart() {
  timeline_.restart();
  last_group_ = -1;
  is_open_ = false;
}

}  // namespace hitweave
