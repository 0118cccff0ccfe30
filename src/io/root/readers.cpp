#include <fmt/format.h>

#include <algorithm>

#include "core/stop.hpp"
#include "io/root/tree.hpp"
#include "io/root_files.hpp"
#include "io/time_slices.hpp"

namespace hitweave::io {
namespace {

double share_of(std::int64_t entry, const Tree& tree) {
  return static_cast<double>(entry) / static_cast<double>(std::max<std::int64_t>(tree.entries(), 1));
}

class RowReader : public TableReader {
 public:
  RowReader(const Path& path, const std::string& table, std::span<const Schema> schemas) : tree_(path, table, schemas) {
    shape_ = tree_.shape();
  }

  std::size_t read(Table& table, std::size_t max_rows) override {
    entry_of_row_.clear();
    table.resize(0);
    while (table.rows() < max_rows && (taken_ < rows_ || next_entry_ < tree_.entries())) {
      if (taken_ == rows_) {
        rows_ = tree_.load(next_entry_++);
        taken_ = 0;
      }
      const std::size_t row = table.rows();
      const std::size_t count = std::min(rows_ - taken_, max_rows - row);
      table.resize(row + count);
      for (std::size_t i = 0; i < table.columns.size(); ++i) tree_.copy(i, taken_, count, table.columns[i], row);
      entry_of_row_.resize(row + count, next_entry_ - 1);
      taken_ += count;
    }
    return table.rows();
  }

  [[nodiscard]] std::string where(std::size_t row) const override { return tree_.where(entry_of_row_.at(row)); }
  [[nodiscard]] double share_read() const override { return share_of(next_entry_, tree_); }

 private:
  Tree tree_;
  std::int64_t next_entry_ = 0;
  std::size_t rows_ = 0, taken_ = 0;
  std::vector<std::int64_t> entry_of_row_;
};

class EntryReader : public EventSource {
 public:
  EntryReader(std::unique_ptr<Tree> tree, Path file, const Reading& reading)
      : tree_(std::move(tree)),
        file_(std::move(file)),
        max_event_rows_(reading.max_event_rows),
        next_(static_cast<std::int64_t>(std::min<std::uint64_t>(reading.range.first, tree_->entries()))),
        end_(static_cast<std::int64_t>(std::min<std::uint64_t>(reading.range.last, tree_->entries()))) {}

  bool read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override {
    const Table shape = tree_->shape();
    batch.reset(shape.columns, memory);
    for (; next_ < end_ && batch.events() < max_events && batch.hits.rows() < max_hits; ++next_) {
      stop_if_asked();
      const std::size_t count = tree_->load(next_);
      if (count > max_event_rows_)
        throw InputError(
            fmt::format("{} has more than {} hits, which is the limit", tree_->where(next_), max_event_rows_));
      const std::size_t event = batch.events();
      batch.numbers.resize(event + 1);
      tree_->copy(0, 0, 1, batch.numbers, event);
      const Column* runs = shape.find("run");
      if (runs != nullptr) batch.runs.push_back<std::int64_t>(-1);
      if (runs != nullptr && (count > 0 || !tree_->is_array(runs - shape.columns.data())))
        tree_->copy(runs - shape.columns.data(), 0, 1, batch.runs, event);
      if (!seen_in_run_[runs != nullptr ? batch.runs.integer(event) : 0].insert(batch.numbers.integer(event))) {
        throw InputError(
            fmt::format("{}: an earlier entry is event {} too; add a branch run, or rename that one to count by entry",
                        tree_->where(next_), batch.numbers.integer(event)));
      }
      const std::size_t row = batch.hits.rows();
      batch.hits.resize(row + count);
      for (std::size_t i = 0; i < batch.hits.columns.size(); ++i)
        tree_->copy(i + 1, 0, count, batch.hits.columns[i], row);
      batch.offsets.push_back(static_cast<std::uint32_t>(row + count));
    }
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return next_; }
  [[nodiscard]] double share_read() const override { return share_of(next_, *tree_); }
  [[nodiscard]] bool has_runs() const override { return has_column("run"); }
  [[nodiscard]] bool has_column(std::string_view name) const override { return tree_->shape().find(name) != nullptr; }
  bool has_more() override { return next_ < tree_->entries(); }
  [[nodiscard]] std::vector<Path> files() const override { return {file_}; }
  [[nodiscard]] std::string form() const override { return "a table of events"; }

 private:
  std::unique_ptr<Tree> tree_;
  Path file_;
  std::size_t max_event_rows_;
  std::int64_t next_, end_;
  std::map<std::int64_t, SeenEvents> seen_in_run_;
};

bool holds_time_slices(const Path& path, const std::string& table, std::span<const Schema> schemas) {
  RowReader reader(path, table, schemas);
  Table first = reader.shape();
  return reader.read(first, 1 << 14) > 0 &&
         are_time_slices(first["event"].values<std::int64_t>(), first[kStampColumn].values<double>());
}

}  // namespace

std::unique_ptr<TableReader> open_root_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas) {
  return std::make_unique<RowReader>(path, table, schemas);
}

std::unique_ptr<EventSource> open_root_events(const Path& path, const std::string& table,
                                              std::span<const Schema> schemas, const Reading& reading) {
  auto tree = std::make_unique<Tree>(path, table, schemas);
  if (!tree->has_an_event_an_entry()) return nullptr;
  if (tree->shape().find(kStampColumn) == nullptr || !holds_time_slices(path, table, schemas))
    return std::make_unique<EntryReader>(std::move(tree), path, reading);
  if (schemas.size() < 2)
    throw InputError(path.string() + " has slices of time for entries, but this detector needs events");
  return std::make_unique<EventReader>(open_root_table(path, table, schemas.subspan(1)), path, reading);
}

}  // namespace hitweave::io
