#include "io/entries.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/stop.hpp"
#include "io/time_slices.hpp"

namespace hitweave::io {
namespace {

double share_of(std::int64_t entry, const Entries& table) {
  return static_cast<double>(entry) / static_cast<double>(std::max<std::int64_t>(table.entries(), 1));
}

class RowReader : public TableReader {
 public:
  explicit RowReader(std::unique_ptr<Entries> entries) : entries_(std::move(entries)) { shape_ = entries_->shape(); }

  std::size_t read(Table& table, std::size_t max_rows) override {
    entry_of_row_.clear();
    table.resize(0);
    while (table.rows() < max_rows && (taken_ < rows_ || next_entry_ < entries_->entries())) {
      if (taken_ == rows_) {
        rows_ = entries_->load(next_entry_++);
        taken_ = 0;
      }
      const std::size_t row = table.rows();
      const std::size_t count = std::min(rows_ - taken_, max_rows - row);
      table.resize(row + count);
      for (std::size_t i = 0; i < table.columns.size(); ++i) entries_->copy(i, taken_, count, table.columns[i], row);
      entry_of_row_.resize(row + count, next_entry_ - 1);
      taken_ += count;
    }
    return table.rows();
  }

  [[nodiscard]] std::string where(std::size_t row) const override { return entries_->where(entry_of_row_.at(row)); }
  [[nodiscard]] double share_read() const override { return share_of(next_entry_, *entries_); }

 private:
  std::unique_ptr<Entries> entries_;
  std::int64_t next_entry_ = 0;
  std::size_t rows_ = 0, taken_ = 0;
  std::vector<std::int64_t> entry_of_row_;
};

class EntryReader : public EventSource {
 public:
  EntryReader(std::unique_ptr<Entries> entries, Path file, const Reading& reading)
      : entries_(std::move(entries)),
        file_(std::move(file)),
        max_event_rows_(reading.max_event_rows),
        next_(static_cast<std::int64_t>(std::min<std::uint64_t>(reading.range.first, entries_->entries()))),
        end_(static_cast<std::int64_t>(std::min<std::uint64_t>(reading.range.last, entries_->entries()))) {}

  bool read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override {
    const Table shape = entries_->shape();
    batch.reset(shape.columns, memory);
    for (; next_ < end_ && batch.events() < max_events && batch.hits.rows() < max_hits; ++next_) {
      stop_if_asked();
      const std::size_t count = entries_->load(next_);
      if (count > max_event_rows_)
        throw InputError(
            fmt::format("{} has more than {} hits, which is the limit", entries_->where(next_), max_event_rows_));
      const std::size_t event = batch.events();
      batch.numbers.resize(event + 1);
      entries_->copy(0, 0, 1, batch.numbers, event);
      const Column* runs = shape.find("run");
      if (runs != nullptr) batch.runs.push_back<std::int64_t>(-1);
      if (runs != nullptr && (count > 0 || !entries_->is_array(runs - shape.columns.data())))
        entries_->copy(runs - shape.columns.data(), 0, 1, batch.runs, event);
      if (!seen_in_run_[runs != nullptr ? batch.runs.integer(event) : 0].insert(batch.numbers.integer(event))) {
        throw InputError(
            fmt::format("{}: an earlier entry is event {} too; add a column run, or rename that one to count by entry",
                        entries_->where(next_), batch.numbers.integer(event)));
      }
      const std::size_t row = batch.hits.rows();
      batch.hits.resize(row + count);
      for (std::size_t i = 0; i < batch.hits.columns.size(); ++i)
        entries_->copy(i + 1, 0, count, batch.hits.columns[i], row);
      batch.offsets.push_back(static_cast<std::uint32_t>(row + count));
    }
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return next_; }
  [[nodiscard]] double share_read() const override { return share_of(next_, *entries_); }
  [[nodiscard]] bool has_runs() const override { return has_column("run"); }
  [[nodiscard]] bool has_column(std::string_view name) const override {
    return entries_->shape().find(name) != nullptr;
  }
  bool has_more() override { return next_ < entries_->entries(); }
  [[nodiscard]] std::vector<Path> files() const override { return {file_}; }
  [[nodiscard]] std::string form() const override { return "a table of events"; }

 private:
  std::unique_ptr<Entries> entries_;
  Path file_;
  std::size_t max_event_rows_;
  std::int64_t next_, end_;
  std::map<std::int64_t, SeenEvents> seen_in_run_;
};

bool has_an_event_an_entry(const Entries& entries) {
  const Table shape = entries.shape();
  bool has_arrays = false;
  for (std::size_t column = 1; column < shape.columns.size(); ++column)
    has_arrays = has_arrays || entries.is_array(column);
  return shape.columns.front().name() == "event" && !entries.is_array(0) && has_arrays;
}

bool holds_time_slices(std::unique_ptr<Entries> entries) {
  RowReader reader(std::move(entries));
  Table first = reader.shape();
  return reader.read(first, 1 << 14) > 0 &&
         are_time_slices(first["event"].values<std::int64_t>(), first[kStampColumn].values<double>());
}

}  // namespace

std::vector<Binding> bind_entry_columns(std::vector<FileColumn> columns, bool has_arrays,
                                        std::span<const Schema> schemas, std::string_view origin) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &FileColumn::name);
  if (has_arrays && bind_columns(names, {event_column()}, origin).empty()) columns.push_back({"event", Type::int64});
  if (!schemas.front().empty()) return bind_all_columns(columns, schemas, origin);
  std::vector<Binding> bindings;
  for (std::size_t i = 0; i < columns.size(); ++i) bindings.push_back({{columns[i].name, columns[i].type}, i});
  return bindings;
}

std::unique_ptr<TableReader> rows_of(std::unique_ptr<Entries> entries) {
  return std::make_unique<RowReader>(std::move(entries));
}

std::unique_ptr<EventSource> events_of(const EntriesOpener& open, const Path& file, std::span<const Schema> schemas,
                                       const Reading& reading) {
  std::unique_ptr<Entries> entries = open(schemas);
  if (!entries || !has_an_event_an_entry(*entries)) return nullptr;
  if (entries->shape().find(kStampColumn) == nullptr || !holds_time_slices(open(schemas)))
    return std::make_unique<EntryReader>(std::move(entries), file, reading);
  if (schemas.size() < 2)
    throw InputError(file.string() + " has slices of time for entries, but this detector needs events");
  return std::make_unique<EventReader>(rows_of(open(schemas.subspan(1))), file, reading);
}

}  // namespace hitweave::io
