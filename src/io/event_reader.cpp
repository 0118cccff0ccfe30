#include "io/event_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hitweave::io {

ColumnSpec event_column() {
  return {"event", Type::int64, ColumnSpec::Need::required, {"event_id", "event_number", "evt"}};
}

std::vector<Schema> forms_of(Schema event_columns, const Schema& stream_columns) {
  event_columns.insert(event_columns.begin(), event_column());
  if (stream_columns.empty()) return {event_columns};
  return {event_columns, stream_columns};
}

void EventBatch::reset(std::span<const Column> shape, const Memory& memory) {
  if (!std::ranges::equal(shape, hits.columns, {}, &Column::name, &Column::name)) {
    hits.columns.clear();
    for (const Column& column : shape) hits.columns.emplace_back(column.name(), column.type(), memory);
  }
  clear();
}

void EventBatch::clear() {
  hits.resize(0);
  labels = {};
  numbers.resize(0);
  offsets.assign(1, 0);
}

Batch EventBatch::view() {
  views.clear();
  for (const Column& column : hits.columns) views.emplace_back(column);
  return {offsets, views};
}

bool SeenEvents::insert(std::int64_t number) {
  auto after = last_of_first_.upper_bound(number);
  const auto before = after == last_of_first_.begin() ? last_of_first_.end() : std::prev(after);
  if (before != last_of_first_.end() && before->second >= number) return false;
  std::int64_t last = number;
  if (after != last_of_first_.end() && after->first - 1 == number) {
    last = after->second;
    after = last_of_first_.erase(after);
  }
  if (before != last_of_first_.end() && before->second + 1 == number) {
    before->second = last;
    return true;
  }
  const auto added = last_of_first_.emplace_hint(after, number, last);
  if (last_of_first_.size() > kMostRuns) {
    last_of_first_.erase(added == last_of_first_.begin() ? std::prev(last_of_first_.end()) : last_of_first_.begin());
  }
  return true;
}

EventReader::EventReader(const Path& path, const Schema& hit_columns, std::size_t max_event_rows, EventRange range,
                         const Schema& stream_columns)
    : reader_(open_table_as_one_of(path, "hits", forms_of(hit_columns, stream_columns))),
      max_event_rows_(max_event_rows),
      range_(range),
      piece_(reader_->shape()) {}

/// The rows of many events are copied together, as those of one are too few to be worth a call.
void EventReader::copy_taken_rows(EventBatch& batch) {
  const std::size_t skipped = is_stream() ? 0 : 1;
  for (std::size_t i = 0; i < batch.hits.columns.size(); ++i)
    batch.hits.columns[i].append(piece_.columns[i + skipped], first_taken_row_, next_row_ - first_taken_row_);
  first_taken_row_ = next_row_;
}

bool EventReader::has_row(EventBatch& batch) {
  if (next_row_ < piece_.rows()) return true;
  copy_taken_rows(batch);
  next_row_ = first_taken_row_ = 0;
  return reader_->read(piece_, 1 << 14) > 0;
}

void EventReader::take_event(EventBatch& batch) {
  const bool is_skipped = events_passed_ < range_.first;
  const std::int64_t number = piece_.columns[0].values<std::int64_t>()[next_row_];
  if (!seen_.insert(number)) {
    throw InputError(fmt::format("{}: event {} has rows here and further up; sort the rows by event",
                                 reader_->where(next_row_), number));
  }
  std::size_t rows = 0;
  do {
    const auto numbers = piece_.columns[0].values<std::int64_t>().subspan(next_row_);
    const std::size_t count =
        std::find_if(numbers.begin(), numbers.end(), [&](std::int64_t own) { return own != number; }) - numbers.begin();
    rows += count;
    if (rows > max_event_rows_) {
      throw InputError(fmt::format("{}: event {} has more than {} rows, which is the limit", reader_->where(next_row_),
                                   number, max_event_rows_));
    }
    next_row_ += count;
    if (is_skipped) first_taken_row_ = next_row_;
  } while (next_row_ == piece_.rows() && has_row(batch));
  ++events_passed_;
  if (is_skipped) return;
  batch.numbers.push_back(number);
  batch.offsets.push_back(static_cast<std::uint32_t>(batch.offsets.back() + rows));
}

void EventReader::take_stream_rows(EventBatch& batch, std::size_t max_hits) {
  while (range_.first == 0 && range_.last > 0 && batch.hits.rows() < max_hits && has_row(batch)) {
    next_row_ += std::min(piece_.rows() - next_row_, max_hits - batch.hits.rows());
    copy_taken_rows(batch);
  }
  events_passed_ = 1;
  batch.offsets.clear();
  if (batch.hits.rows() > 0) batch.numbers.push_back<std::int64_t>(0);
}

bool EventReader::read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) {
  batch.reset(std::span(piece_.columns).subspan(is_stream() ? 0 : 1), memory);
  if (is_stream()) {
    take_stream_rows(batch, max_hits);
  } else {
    while (batch.events() < max_events && batch.offsets.back() < max_hits && events_passed_ < range_.last &&
           has_row(batch))
      take_event(batch);
    copy_taken_rows(batch);
  }
  return batch.events() > 0;
}

}  // namespace hitweave::io
