#include "flow/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hitweave::flow {
namespace {

constexpr std::size_t kTile = compute::kTileRows;

struct RangeContents {
  Column clocks;
  std::vector<ColumnView> columns = {};
  Table copied = {};
};

void append_values(Column& column, const void* values, std::size_t first, std::size_t count) {
  const std::size_t width = size_of(column.type());
  const std::size_t held = column.size();
  column.resize(held + count);
  if (count == 0) return;
  std::memcpy(static_cast<std::byte*>(column.data()) + held * width,
              static_cast<const std::byte*>(values) + first * width, count * width);
}

}  // namespace

template <class T>
io::StreamColumn<T> Timeline::column_at(std::size_t index) const {
  return {kept_.columns.empty() ? nullptr : static_cast<const T*>(kept_.columns[index].data()),
          batch_.empty() ? nullptr : static_cast<const T*>(batch_[index].data), first_tile_ * kTile, batch_first_row_};
}

io::Stamps Timeline::stamps() const {
  const std::size_t last = kept_.columns.empty() ? 0 : kept_.columns.size() - 1;
  const bool is_compact = !kept_.columns.empty() && kept_.columns.back().type() == Type::uint32;
  return {column_at<std::int32_t>(0),         column_at<double>(last),
          column_at<std::uint16_t>(0),        column_at<std::uint32_t>(last),
          is_compact ? rules_.counter_ns : 0, rows_at_hand_};
}

void Timeline::read_clock() {
  const std::optional<std::size_t> restart = clock_.read(stamps(), stream_ends_);
  rows_ = restart.value_or(rows_at_hand_);
  epoch_ends_ = stream_ends_ || restart;
}

Margins Timeline::margins() const {
  return {rules_, clock_.known(), epoch_ends_ ? std::optional(compute::tiles_in(rows_) - first_tile_) : std::nullopt};
}

std::size_t Timeline::first_needed(std::size_t first_own) const {
  return first_tile_ + margins().first_needed(clock_[first_own]);
}

/// `next_own_` if no range is ready.
std::size_t Timeline::end_of_next_range(std::size_t most_hits) const {
  const std::size_t first = first_needed(next_own_);
  const std::size_t known = epoch_ends_ ? compute::tiles_in(rows_) : clock_.end() - 1;
  const std::size_t margin = next_own_ - first;
  const std::size_t ready =
      last_passing(next_own_, known, [&](std::size_t own) { return margins().last_needed(clock_[own]).has_value(); });
  const bool is_cramped = (known - first) * kTile > most_hits;
  if (ready == next_own_) {
    if (is_cramped && ready < known)
      refuse_long_slice(most_hits, rows_before_epoch_ + static_cast<std::int64_t>(first * kTile));
    return ready;
  }
  if (first * kTile < batch_first_row_) {
    // This range has to be copied, so it ends as soon as the next one no longer needs the kept hits.
    const std::size_t joint = 1 + last_passing(next_own_, ready - 1, [&](std::size_t own) {
                                return first_needed(own) * kTile < batch_first_row_;
                              });
    if (ready - joint > 4 * margin) return joint;
  }
  // A range that is nearly all overlap waits for more hits.
  return epoch_ends_ || is_cramped || ready - next_own_ >= margin / 2 ? ready : next_own_;
}

void Timeline::add_range(std::size_t last_own, std::vector<HitRange>& ranges) {
  const Margins around = margins();
  const auto own_from = [&](double time) {
    const std::size_t tile = first_tile_ + around.first_after(std::nextafter(time, 2 * compute::kEarliestClock));
    return std::clamp(tile, next_own_, last_own);
  };
  const bool is_last = epoch_ends_ && last_own == compute::tiles_in(rows_);
  const double from_ns = std::max(clock_[next_own_], rules_.from_ns);
  const double to_ns = is_last ? rules_.to_ns : std::min(clock_[last_own], rules_.to_ns);
  const std::size_t first_own = own_from(rules_.from_ns);
  const std::size_t end_of_own = own_from(rules_.to_ns);
  const std::size_t first = first_tile_ + around.first_needed(std::min(from_ns, clock_[last_own]));
  next_own_ = last_own;
  if (from_ns >= to_ns && first_own == end_of_own) return;

  const std::size_t first_row = first * kTile;
  const std::size_t last_row = std::min((first_tile_ + around.last_needed(to_ns).value_or(0)) * kTile, rows_);
  const auto contents = std::make_shared<RangeContents>(RangeContents{{"clocks", Type::float64, memory_}});
  append_values(contents->clocks, &clock_[first], 0, compute::clocks_for(last_row - first_row));
  const bool is_copied = first_row < batch_first_row_;
  if (is_copied) {
    for (const Column& column : kept_.columns) {
      Column& copy = contents->copied.columns.emplace_back(column.name(), column.type(), memory_);
      append_values(copy, column.data(), first_row - first_tile_ * kTile,
                    std::min(last_row, batch_first_row_) - first_row);
    }
    copy_rows(batch_first_row_, last_row, contents->copied);
    contents->columns = std::vector<ColumnView>(contents->copied.columns.begin(), contents->copied.columns.end());
  } else {
    contents->columns = batch_;
  }
  const compute::StreamPlace place{rows_before_epoch_ + static_cast<std::int64_t>(first_row),
                                   static_cast<int>(first_own - first),
                                   static_cast<int>(end_of_own - first),
                                   from_ns,
                                   to_ns,
                                   contents->clocks.values<double>().data()};
  ranges.push_back(
      {contents->columns, is_copied ? 0 : first_row - batch_first_row_, last_row - first_row, {}, place, contents});
}

/// Appends these rows of the batch.
void Timeline::copy_rows(std::size_t first, std::size_t last, Table& to) const {
  for (std::size_t i = 0; i < to.columns.size() && last > first; ++i)
    append_values(to.columns[i], batch_[i].data, first - batch_first_row_, last - first);
}

void Timeline::drop_kept_before(std::size_t row) {
  const std::size_t dropped = std::min(row - first_tile_ * kTile, kept_.rows());
  for (Column& column : kept_.columns) {
    const std::size_t width = size_of(column.type());
    auto* bytes = static_cast<std::byte*>(column.data());
    if (dropped > 0) std::memmove(bytes, bytes + dropped * width, (column.size() - dropped) * width);
    column.resize(column.size() - dropped);
  }
}

void Timeline::begin_next_epoch() {
  drop_kept_before(rows_);
  const std::size_t passed = rows_ - std::min(rows_, batch_first_row_);
  for (ColumnView& column : batch_) {
    column.data = static_cast<const std::byte*>(column.data) + passed * size_of(column.type);
    column.size -= passed;
  }
  batch_first_row_ = batch_first_row_ + passed - rows_;
  rows_at_hand_ -= rows_;
  rows_before_epoch_ += static_cast<std::int64_t>(rows_);
  first_tile_ = next_own_ = 0;
  clock_.reset();
}

void Timeline::keep_the_rest() {
  const std::size_t first = first_needed(next_own_);
  drop_kept_before(first * kTile);
  clock_.forget_before(first);
  first_tile_ = first;
  copy_rows(first * kTile + kept_.rows(), rows_, kept_);
}

std::vector<HitRange> Timeline::add(std::span<const ColumnView> batch, bool ends, std::size_t most_hits,
                                    std::vector<std::int64_t>& restarts) {
  if (kept_.columns.empty()) {
    for (const ColumnView& column : batch) kept_.columns.emplace_back(std::string(column.name), column.type);
  }
  if (!batch.empty() && !std::ranges::equal(batch, kept_.columns, {}, &ColumnView::name, &Column::name))
    throw InputError("the batches of a stream must all have the same columns");
  batch_.assign(batch.begin(), batch.end());
  batch_first_row_ = rows_at_hand_;
  rows_at_hand_ += batch.empty() ? 0 : batch.front().size;
  stream_ends_ = ends;
  std::vector<HitRange> ranges;
  for (;;) {
    read_clock();
    for (std::size_t last = end_of_next_range(most_hits); last > next_own_; last = end_of_next_range(most_hits))
      add_range(last, ranges);
    if (rows_ == rows_at_hand_) break;
    begin_next_epoch();
    restarts.push_back(rows_before_epoch_);
  }
  if (!ends) keep_the_rest();
  return ranges;
}

std::vector<HitRange> Timeline::advance_to(double time_ns, std::size_t most_hits, std::vector<std::int64_t>& restarts) {
  std::vector<HitRange> ranges;
  if (rows_at_hand_ > 0) {
    // An earlier hit may be later in time than the last ones, by up to the window.
    const double settled_ns = time_ns - rules_.window_ns - 2 * rules_.reach_ns;
    const io::Stamps held = stamps();
    for (std::size_t row = std::max(rows_at_hand_, first_tile_ * kTile + kTile) - kTile; row < rows_at_hand_; ++row) {
      const double stamp = held.time_at(row, time_ns);
      if (stamp > settled_ns && stamp <= compute::kLongestTimeNs) return ranges;
    }
    ranges = add({}, true, most_hits, restarts);
    begin_next_epoch();
  }
  clock_.begin_near(time_ns);
  return ranges;
}

}  // namespace hitweave::flow
