#include "flow/hit_stream.hpp"

#include <fmt/format.h>
#include <tbb/parallel_scan.h>

#include <functional>

#include "core/keys.hpp"

namespace hitweave::flow {
namespace {

void number_groups(std::span<std::int64_t> begins, std::int64_t& last_group, HostThreads& threads) {
  if (begins.empty()) return;
  // A part of a stream may start within a group.
  begins.front() = last_group < 0 ? 0 : last_group + begins.front();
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
    threads.run([&] { tbb::parallel_scan(all, std::int64_t{0}, add_up, std::plus<>()); });
  } else {
    add_up(all, 0, true);
  }
  last_group = begins.back();
}

}  // namespace

void HitStream::cut(PendingBatch& batch, bool ends, std::size_t most_hits) {
  std::vector<ColumnView>& columns = batch.columns;
  for (const ColumnView& column : columns) {
    if (column.size == columns.front().size) continue;
    throw InputError(fmt::format("column {} has {} rows, but {} has {}", column.name, column.size, columns.front().name,
                                 columns.front().size));
  }
  if (!columns.empty()) batch.times = origin_.converted(columns.back());
  if (batch.times) columns.back() = ColumnView(*batch.times);
  timing_.origin_ns = origin_.ns();
  batch.ranges = timeline_.add(columns, ends, most_hits, timing_.restarts);
  batch.timing = timing_;
  batch.last_group = last_group_;
}

void join_stream_slices(PendingBatch& batch, const StreamSpec& spec, HostThreads& threads) {
  sum_into_one_row(batch.result.tables.front());
  Table& grouped = batch.result.tables.at(1);
  if (grouped.find(spec.group_column) != nullptr)
    number_groups(grouped[spec.group_column].values<std::int64_t>(), *batch.last_group, threads);
}

}  // namespace hitweave::flow
