#include "io/event_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/grouped_rows.hpp"
#include "io/time_slices.hpp"

namespace hitweave::io {

ColumnSpec event_column() {
  return {"event",
          Type::int64,
          ColumnSpec::Need::required,
          {"event_id", "event_number", "evt"},
          false,
          ColumnSpec::Role::identifier};
}

ColumnSpec run_column() {
  return {
      "run", Type::int64, ColumnSpec::Need::incidental, {"run_id", "run_number"}, true, ColumnSpec::Role::identifier};
}

bool is_hit_column(std::string_view name) { return name != "event" && name != "run" && name != kStampColumn; }

EventRange EventRange::from(std::string_view text) {
  EventRange range;
  if (text.empty()) return range;
  const auto read = [](std::string_view part, std::uint64_t& bound) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), bound);
    return part.empty() || (error == std::errc{} && end == part.data() + part.size());
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !read(text.substr(0, colon), range.first) ||
      !read(text.substr(colon + 1), range.last) || range.first > range.last) {
    throw InputError(fmt::format("--events takes a range such as 100:200, 100: or :200, not {}", shown(text)));
  }
  return range;
}

std::string EventRange::text() const {
  if (is_open_ended()) return first == 0 ? "" : fmt::format("{}:", first);
  return fmt::format("{}:{}", first, last);
}

std::vector<Schema> forms_of(std::vector<Schema> event_forms, const std::vector<Schema>& stream_forms) {
  std::vector<Schema> forms = std::move(event_forms);
  for (Schema& form : forms) {
    form.insert(form.begin(), event_column());
    form.push_back(run_column());
  }
  forms.insert(forms.end(), stream_forms.begin(), stream_forms.end());
  return forms;
}

void EventBatch::reset(std::span<const Column> shape, const Memory& memory) {
  std::size_t kept = 0;
  for (const Column& column : shape) {
    if (!is_hit_column(column.name())) continue;
    if (kept < hits.columns.size() &&
        (hits.columns[kept].name() != column.name() || hits.columns[kept].type() != column.type()))
      hits.columns[kept] = {column.name(), column.type(), memory};
    if (kept++ == hits.columns.size()) hits.columns.emplace_back(column.name(), column.type(), memory);
  }
  hits.columns.erase(hits.columns.begin() + static_cast<std::ptrdiff_t>(kept), hits.columns.end());
  clear();
}

void EventBatch::clear() {
  hits.resize(0);
  labels = {};
  numbers.resize(0);
  runs.resize(0);
  offsets.assign(1, 0);
}

Batch EventBatch::view() {
  views.clear();
  for (const Column& column : hits.columns) views.emplace_back(column);
  return {offsets, views};
}

bool SeenEvents::insert(std::int64_t number) {
  if (!rising_.empty() && number <= rising_.back().second) {
    const auto run = std::ranges::lower_bound(rising_, number, {}, [](const auto& own) { return own.second; });
    return number < run->first && insert_out_of_order(number);
  }
  if (!rising_.empty() && number - 1 == rising_.back().second) {
    rising_.back().second = number;
  } else {
    rising_.emplace_back(number, number);
  }
  if (rising_.size() > kMostRuns) rising_.pop_front();
  return true;
}

bool SeenEvents::insert_out_of_order(std::int64_t number) {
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

EventReader::EventReader(std::unique_ptr<TableReader> table, Path file, const Reading& reading)
    : reader_(std::move(table)), file_(std::move(file)), reading_(reading), piece_(reader_->shape()) {
  if (reading.groups_rows && !EventReader::is_stream()) reader_ = with_rows_grouped(std::move(reader_), file_);
}

/// The rows of many events are copied together, as those of one are too few to be worth a call.
void EventReader::copy_taken_rows(EventBatch& batch) {
  const std::size_t held = batch.hits.rows();
  batch.hits.resize(held + next_row_ - first_taken_row_);
  for_parts(next_row_ - first_taken_row_, [&](std::size_t first, std::size_t last) {
    for (Column& column : batch.hits.columns) {
      const std::size_t width = size_of(column.type());
      std::copy_n(static_cast<const std::byte*>(piece_[column.name()].data()) + (first_taken_row_ + first) * width,
                  (last - first) * width, static_cast<std::byte*>(column.data()) + (held + first) * width);
    }
  });
  first_taken_row_ = next_row_;
}

void EventReader::find_ends() {
  numbers_ = piece_.columns.front().values<std::int64_t>();
  runs_ = has_runs() ? piece_["run"].values<std::int64_t>() : std::span<std::int64_t>();
  std::vector<std::vector<std::uint32_t>> of_part(numbers_.size() / kRowsPerPart + 1);
  for_parts(numbers_.size(), [&](std::size_t first, std::size_t last) {
    std::vector<std::uint32_t> found;
    const std::span numbers = numbers_;
    const std::span runs = runs_;
    for (std::size_t row = std::max<std::size_t>(first, 1); row < last; ++row) {
      if (numbers[row] != numbers[row - 1] || (!runs.empty() && runs[row] != runs[row - 1]))
        found.push_back(static_cast<std::uint32_t>(row));
    }
    of_part[first / kRowsPerPart] = std::move(found);
  });
  ends_.clear();
  for (const std::vector<std::uint32_t>& found : of_part) ends_.insert(ends_.end(), found.begin(), found.end());
  ends_.push_back(static_cast<std::uint32_t>(numbers_.size()));
  next_end_ = 0;
}

bool EventReader::read_piece() {
  stop_if_asked();
  next_row_ = first_taken_row_ = 0;
  // The first read is small, as it only has to show what kind of file this is. Later reads are large, to spread the
  // cost of a call.
  if (reader_->read(piece_, has_begun_ ? reader_->rows_at_once() : 1 << 14) == 0) return false;
  if (!is_stream()) find_ends();
  const Column* stamps = std::exchange(has_begun_, true) ? nullptr : piece_.find(kStampColumn);
  if (stamps != nullptr && are_time_slices(piece_["event"].values<std::int64_t>(), stamps->values<double>())) {
    throw InputError(fmt::format(
        "{}: by their time stamps, these events are slices of one stream and not collisions, so tracks would be cut "
        "apart. The table is read as a stream if it has no column event",
        file_.string()));
  }
  return true;
}

bool EventReader::has_row(EventBatch& batch) {
  if (next_row_ < piece_.rows()) return true;
  copy_taken_rows(batch);
  return read_piece();
}

bool EventReader::has_more() {
  return is_stream() ? reading_.range.last == 0 : next_row_ < piece_.rows() || read_piece();
}

void EventReader::take_event(EventBatch& batch) {
  const bool is_skipped = events_passed_ < reading_.range.first;
  const bool has_run = !runs_.empty();
  const std::int64_t run = has_run ? runs_[next_row_] : 0;
  const std::int64_t number = numbers_[next_row_];
  if (!seen_in_run_[run].insert(number)) {
    throw InputError(fmt::format(
        "{}: event {} has rows here and further up. If these are two events, tell them apart with a column run. If "
        "they are one, set input.group_rows=true",
        reader_->where(next_row_), number));
  }
  std::size_t rows = 0;
  do {
    const std::size_t count = ends_[next_end_++] - next_row_;
    rows += count;
    if (rows > reading_.max_event_rows) {
      throw InputError(fmt::format("{}: event {} has more than {} rows, which is the limit", reader_->where(next_row_),
                                   number, reading_.max_event_rows));
    }
    next_row_ += count;
    if (is_skipped) first_taken_row_ = next_row_;
  } while (next_row_ == piece_.rows() && has_row(batch) && numbers_.front() == number &&
           (!has_run || runs_.front() == run));
  ++events_passed_;
  if (is_skipped) return;
  batch.numbers.push_back(number);
  if (has_run) batch.runs.push_back(run);
  batch.offsets.push_back(static_cast<std::uint32_t>(batch.offsets.back() + rows));
}

void EventReader::take_stream_rows(EventBatch& batch, std::size_t max_hits) {
  while (reading_.range.first == 0 && reading_.range.last > 0 && batch.hits.rows() < max_hits && has_row(batch)) {
    next_row_ += std::min(piece_.rows() - next_row_, max_hits - batch.hits.rows());
    copy_taken_rows(batch);
  }
  events_passed_ = 1;
  batch.offsets.clear();
  if (batch.hits.rows() > 0) batch.numbers.push_back<std::int64_t>(0);
}

bool EventReader::read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) {
  batch.reset(piece_.columns, memory);
  // Pinned memory for a GPU is slow to allocate, so a batch starts with as much as the last one needed.
  batch.hits.resize(last_hits_);
  batch.hits.resize(0);
  if (is_stream()) {
    take_stream_rows(batch, max_hits);
  } else {
    while (batch.events() < max_events && batch.offsets.back() < max_hits && events_passed_ < reading_.range.last &&
           has_row(batch))
      take_event(batch);
    copy_taken_rows(batch);
  }
  last_hits_ = batch.hits.rows();
  return batch.events() > 0;
}

}  // namespace hitweave::io
