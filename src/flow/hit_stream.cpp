#include "flow/hit_stream.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>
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

/// `result` still has a row of `events` for each slice.
void shift(const StreamSpec::Reference& reference, std::span<const ResultSpec> specs, const RowCounts& before,
           Tables& result) {
  const Table* table = result.find(reference.table);
  if (table == nullptr || table->find(reference.column) == nullptr) return;
  const std::string& target_counts = spec_of(specs, reference.target).nesting.count_column;
  const Column& own_rows = result["events"][spec_of(specs, reference.table).nesting.count_column];
  const Column& target_rows = result["events"][target_counts];
  std::span<std::int64_t> left =
      (*std::ranges::find(result.tables, reference.table, &Table::name))[reference.column].values<std::int64_t>();
  std::int64_t first = rows_in(before, target_counts);
  for (std::size_t slice = 0; slice < own_rows.size(); ++slice) {
    const auto rows = static_cast<std::size_t>(own_rows.integer(slice));
    for (std::int64_t& row : left.first(rows)) row += row >= 0 ? first : 0;
    left = left.subspan(rows);
    first += target_rows.integer(slice);
  }
}

}  // namespace

void HitStream::cut(PendingBatch& batch, bool ends, std::optional<std::int64_t> clock_ns, std::size_t most_hits) {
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
  if (clock_ns && !ends) {
    const auto now = static_cast<double>(static_cast<long double>(*clock_ns) - origin_.ns());
    for (HitRange& range : timeline_.advance_to(now, most_hits, timing_.restarts))
      batch.ranges.push_back(std::move(range));
  }
  batch.timing = timing_;
  batch.numbers = numbers_;
}

void join_stream_slices(PendingBatch& batch, const Detector& detector, HostThreads& threads) {
  const StreamSpec& spec = detector.stream;
  Table& events = batch.result.tables.front();
  threads.run([&] {
    tbb::parallel_for_each(spec.references, [&](const StreamSpec::Reference& reference) {
      shift(reference, detector.result, batch.numbers->rows, batch.result);
    });
  });
  add_counts_of(events, 0, events.rows(), detector.result, batch.numbers->rows);
  sum_into_one_row(events);
  Table& grouped = batch.result.tables.at(1);
  if (grouped.find(spec.group_column) != nullptr)
    number_groups(grouped[spec.group_column].values<std::int64_t>(), batch.numbers->last_group, threads);
}

}  // namespace hitweave::flow
