#include "api/hit_stream.hpp"

#include <fmt/format.h>

#include <numeric>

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
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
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
