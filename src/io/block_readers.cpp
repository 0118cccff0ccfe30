#include "io/block_readers.hpp"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <deque>
#include <future>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"

namespace hitweave::io {
namespace {

/// A table with the columns that a schema wants of it.
struct BoundBlocks {
  BoundBlocks(const Path& file, FileKind kind, const std::string& name, std::span<const Schema> schemas)
      : table(package_for(file, kind).open(file, kind, name)), origin(file.string()) {
    if (schemas.front().empty() && !table->unreadable.empty()) {
      throw InputError(
          fmt::format("{}: {} is not a plain column of numbers or text", origin, shown(table->unreadable.front())));
    }
    bindings = bind_entry_columns(table->columns, std::ranges::count(table->is_array, true) > 0, schemas, origin);
    for (const Binding& binding : bindings) {
      places.push_back(wanted.size());
      if (is_entry_number(binding)) continue;
      if (table->columns[binding.source].type == Type::text && binding.spec.type != Type::text)
        throw InputError(fmt::format("{}: column {} does not hold plain numbers", origin, binding.spec.name));
      wanted.push_back(binding.source);
    }
  }

  [[nodiscard]] bool is_entry_number(const Binding& binding) const { return binding.source == table->columns.size(); }
  [[nodiscard]] bool is_array(const Binding& binding) const {
    return !is_entry_number(binding) && table->is_array[binding.source];
  }
  [[nodiscard]] bool is_flat() const {
    return std::ranges::none_of(bindings, [&](const Binding& own) { return is_entry_number(own) || is_array(own); });
  }

  std::unique_ptr<BlockTable> table;
  std::string origin;
  std::vector<Binding> bindings;
  std::vector<std::size_t> wanted;
  std::vector<std::size_t> places;  // of each binding among a block's columns
};

class FlatBlocks : public TableReader {
 public:
  explicit FlatBlocks(BoundBlocks bound) : bound_(std::move(bound)) {
    shape_ = shape_of(bound_.bindings);
    bound_.table->start(bound_.wanted, 0);
  }

  std::size_t read(Table& table, std::size_t max_rows) override {
    first_ = end_;
    const auto wanted_end = first_ + static_cast<std::int64_t>(max_rows);
    if (ahead_.valid()) take(ahead_.get());
    std::vector<Block> used;
    for (; !blocks_.empty() && end_of(blocks_.front()) <= first_; blocks_.pop_front())
      used.push_back(std::move(blocks_.front()));
    if (wanted_end > at_hand_) take(bound_.table->next(wanted_end - at_hand_));
    // Python runs on one thread at a time, so the next rows are read ahead while these are being used.
    constexpr int kEnoughThreads = 4;
    if (max_rows == rows_at_once() && tbb::this_task_arena::max_concurrency() >= kEnoughThreads) {
      const std::int64_t lacking = wanted_end + static_cast<std::int64_t>(max_rows) - at_hand_;
      ahead_ = std::async(std::launch::async, [this, lacking, used = std::move(used)]() mutable {
        used.clear();
        return bound_.table->next(lacking);
      });
    }
    end_ = std::min(wanted_end, at_hand_);
    table.resize(end_ - first_);
    for_parts(table.rows(), [&](std::size_t first, std::size_t last) {
      convert(table, first_ + static_cast<std::int64_t>(first), first_ + static_cast<std::int64_t>(last));
    });
    return table.rows();
  }

  [[nodiscard]] std::size_t rows_at_once() const override { return 1 << 20; }
  [[nodiscard]] std::string where(std::size_t row) const override {
    return fmt::format("{}, row {}", bound_.origin, first_ + row);
  }
  [[nodiscard]] double share_read() const override { return share_read_; }

 private:
  static std::int64_t end_of(const Block& block) { return block.first + block.entries; }

  void take(std::vector<Block> more) {
    for (Block& block : more) {
      at_hand_ = end_of(block);
      share_read_ = block.share_read;
      blocks_.push_back(std::move(block));
    }
  }

  void convert(Table& table, std::int64_t first, std::int64_t last) const {
    auto block = std::ranges::upper_bound(blocks_, first, {}, end_of);
    for (; block != blocks_.end() && block->first < last; ++block) {
      const std::int64_t from = std::max(first, block->first);
      const auto count = static_cast<std::size_t>(std::min(last, end_of(*block)) - from);
      const auto row = static_cast<std::size_t>(from - first_);
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        convert_rows(bound_.bindings[i], block->columns[i].all, from - block->first, count, table.columns[i], row,
                     [&](std::size_t bad) { return where(row + bad); });
      }
    }
  }

  BoundBlocks bound_;
  std::deque<Block> blocks_;
  std::int64_t first_ = 0, end_ = 0;  // of the rows last read
  std::int64_t at_hand_ = 0;
  double share_read_ = 0;
  std::future<std::vector<Block>> ahead_;  // declared last, so that it ends before anything that it uses
};

class BlockEntries : public Entries {
 public:
  explicit BlockEntries(BoundBlocks bound) : bound_(std::move(bound)), entries_(bound_.table->count_entries()) {}

  [[nodiscard]] Table shape() const override { return shape_of(bound_.bindings); }
  [[nodiscard]] std::int64_t entries() const override { return entries_; }
  [[nodiscard]] bool is_array(std::size_t column) const override { return bound_.is_array(bound_.bindings[column]); }
  [[nodiscard]] std::string where(std::int64_t entry) const override {
    return fmt::format("{}, entry {}", bound_.origin, entry);
  }

  std::size_t load(std::int64_t entry) override {
    if (loaded_ < 0) bound_.table->start(bound_.wanted, entry);
    while (entry >= block_.first + block_.entries) {
      stop_if_asked();
      std::vector<Block> next = bound_.table->next(1);
      if (next.empty()) throw InputError(where(entry) + " is missing; the file is truncated or corrupt");
      block_ = std::move(next.back());
    }
    loaded_ = entry;
    std::optional<std::int64_t> rows;
    for (std::size_t column = 0; column < bound_.bindings.size(); ++column) {
      if (!is_array(column)) continue;
      const auto bounds = block_.columns[bound_.places[column]].offsets.subspan(entry - block_.first);
      const std::int64_t own = bounds[1] - bounds[0];
      if (rows.value_or(own) != own) {
        throw InputError(fmt::format("{}: {} has {} values, but another array has {}", where(entry),
                                     bound_.bindings[column].spec.name, own, rows.value_or(0)));
      }
      rows = own;
    }
    return rows.value_or(1);
  }

  void copy(std::size_t column, std::size_t first, std::size_t count, Column& to, std::size_t row) override {
    const Binding& binding = bound_.bindings[column];
    const auto here = [this](std::size_t /*row*/) { return where(loaded_); };
    if (bound_.is_entry_number(binding)) {
      for (std::size_t i = 0; i < count; ++i) store_number(binding, to, row + i, loaded_);
      return;
    }
    const Block::Values& values = block_.columns[bound_.places[column]];
    const auto entry = static_cast<std::size_t>(loaded_ - block_.first);
    if (is_array(column)) return convert_rows(binding, values.all, values.offsets[entry] + first, count, to, row, here);
    for (std::size_t i = 0; i < count; ++i) convert_rows(binding, values.all, entry, 1, to, row + i, here);
  }

 private:
  BoundBlocks bound_;
  std::int64_t entries_;
  Block block_;
  std::int64_t loaded_ = -1;
};

}  // namespace

std::unique_ptr<TableReader> open_block_table(const Path& file, FileKind kind, const std::string& table,
                                              std::span<const Schema> schemas) {
  BoundBlocks bound(file, kind, table, schemas);
  if (bound.is_flat()) return std::make_unique<FlatBlocks>(std::move(bound));
  return rows_of(std::make_unique<BlockEntries>(std::move(bound)));
}

std::unique_ptr<EventSource> open_block_events(const Path& file, FileKind kind, const std::string& table,
                                               std::span<const Schema> schemas, const Reading& reading) {
  const auto open = [&](std::span<const Schema> forms) -> std::unique_ptr<Entries> {
    BoundBlocks bound(file, kind, table, forms);
    return bound.is_flat() ? nullptr : std::make_unique<BlockEntries>(std::move(bound));
  };
  return events_of(open, file, schemas, reading);
}

}  // namespace hitweave::io
