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
  if (!is_open_) timing_ = {};
  if (!columns_.empty()) columns_.back() = origin_.counted(columns_.back());
  timing_.origin_ns = origin_.ns();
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
    executor_.host_threads().execute([&] { tbb::parallel_scan(all, std::int64_t{0}, add_up, std::plus<>()); });
  } else {
    add_up(all, 0, true);
  }
  last_group_ = begins.back();
}

Tables& HitStream::run_epochs() {
  Tables earlier;
  for (;;) {
    Tables& result = executor_.run([this] { return cut(); });
    const std::optional<std::int64_t> restart = timeline_.begin_next_epoch();
    if (!restart && earlier.tables.empty()) return result;
    append_rows(earlier, result);
    if (restart) {
      timing_.restarts.push_back(*restart);
      continue;
    }
    for (Table& table : result.tables) table.resize(0);
    append_rows(result, earlier);
    return result;
  }
}

const Tables& HitStream::run(std::span<const ColumnView> hits, bool ends) {
  try {
    add(hits, ends);
    Tables& result = run_epochs();
    sum_into_one_row(result.tables.front());
    number_groups(result.tables.at(1)[spec_.group_column].values<std::int64_t>());
    if (ends) {
      reset();
    } else {
      timeline_.advance();
      is_open_ = true;
    }
    return result;
  } catch (...) {
    reset();
    throw;
  }
}

const Tables& HitStream::run_whole(std::span<const ColumnView> hits) {
  reset();
  return run(hits, true);
}

std::span<const compute::Portion> HitStream::cut_whole(std::span<const ColumnView> hits) {
  reset();
  add(hits, true);
  const std::span<const compute::Portion> portions = cut();
  if (timeline_.begin_next_epoch()) throw InputError("a stream whose clock restarts cannot be timed on the device");
  return portions;
}

void HitStream::reset() {
  timeline_.reset();
  origin_.forget();
  last_group_ = -1;
  is_open_ = false;
}

}  // namespace hitweave
