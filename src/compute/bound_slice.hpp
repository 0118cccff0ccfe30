#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "compute/arena.hpp"
#include "core/schema.hpp"
#include "hitweave/kernel/step.hpp"

namespace hitweave::compute {

/// The hits that a slice starts from.
struct SliceHits {
  std::span<const ColumnView> columns;
  std::size_t first_hit, n_hits;
  std::size_t n_events;
  const std::uint32_t* event_offsets;  ///< null for a stream
  std::optional<StreamPlace> stream = {};

  /// What is on the host is uploaded when a step asks for it.
  bool columns_are_on_device = false, offsets_are_on_device = false;
};

/// Where a slice's buffers go. Without arenas, their sizes are only added up.
struct SliceRoom {
  const TableNames* needed = nullptr;  ///< null for all
  Arena *scratch = nullptr, *tables = nullptr;
  Queue* queue = nullptr;
  Tables* in_place = nullptr;  ///< the columns of this result are written behind its last rows
  bool takes_late_table = false;
};

/// The library's side of a `Slice`: it hands out the memory, and remembers what the steps have declared.
class BoundSlice final : public Slice {
 public:
  static constexpr std::size_t kMostTables = 30;

  struct TableOnDevice {
    std::string_view name;
    Nesting nesting;
    Rows rows;
    bool is_read = false, is_made = false;
  };
  struct ColumnOnDevice {
    std::size_t table;
    std::string_view name;
    Type type;
    void* values;
    bool is_on_host = false;
  };
  struct Bytes {
    std::size_t scratch = 0, tables = 0, largest_buffer = 0;
    [[nodiscard]] std::size_t total() const { return scratch + tables; }
  };

  void begin(const SliceHits& hits, const SliceRoom& room);

  /// For a list of a step's tables. Whatever the step reads and has not made itself is taken to be there.
  void begin_listing(bool is_of_stream = false);

  /// What the step needs for these hits.
  Bytes measure(const Step& step, const SliceHits& hits, const TableNames& needed);

  [[nodiscard]] int n_events() const override { return static_cast<int>(tables_[kEvents].rows.bound); }
  [[nodiscard]] const std::optional<StreamPlace>& stream() const override { return stream_; }

  /// `hits`, `events`, and the others in the order of their making.
  [[nodiscard]] std::span<const TableOnDevice> tables() const { return tables_; }
  [[nodiscard]] std::span<const ColumnOnDevice> columns() const { return columns_; }
  [[nodiscard]] std::size_t number_of(std::string_view table) const override;

  /// Where the values of each column of `shape` are, table after table.
  void locate(const Tables& shape, std::vector<const void*>& values) const;

  /// On the device, by the tables' numbers.
  [[nodiscard]] int* row_counts() const { return row_counts_; }

  /// Whether a step has put off the writing of a table, or of this one.
  [[nodiscard]] bool has_late_table() const { return late_writer_ != nullptr; }
  [[nodiscard]] bool is_late(std::string_view table) const {
    return has_late_table() && number_of(table) == late_table_;
  }

  /// Has that step write it into `result`, from this row on.
  void write_late_table(Table& result, std::size_t first_row);

  static constexpr std::size_t kHits = 0, kEvents = 1;

 private:
  std::size_t find_table(std::string_view name) override;
  std::size_t add_table(std::string_view name, std::size_t bound, const Nesting& nesting) override;
  [[nodiscard]] Rows rows_of(std::size_t table) const override { return tables_[table].rows; }
  std::optional<const void*> find_column(std::size_t table, std::string_view name, Type type,
                                         bool is_required) override;
  void* add_column(std::size_t table, std::string_view name, Type type) override;
  bool put_off(std::size_t table, LateWriter writer) override;
  void* take_scratch(std::size_t bytes) override { return take(room_.scratch, bytes_.scratch, bytes); }
  [[nodiscard]] std::size_t scratch_taken() const override { return bytes_.scratch; }
  void set_scratch_taken(std::size_t bytes) override;

  void* take(Arena* arena, std::size_t& sum, std::size_t bytes);
  void* upload(const void* values, std::size_t bytes);

  SliceRoom room_;
  bool is_listing_ = false;
  std::optional<StreamPlace> stream_;
  std::vector<TableOnDevice> tables_;
  std::vector<ColumnOnDevice> columns_;
  int* row_counts_ = nullptr;
  Bytes bytes_;
  std::bitset<kMostTables> read_tables_;  // as `measure` has found them
  LateWriter late_writer_;
  std::size_t late_table_ = 0, late_first_row_ = 0;
  Table* late_result_ = nullptr;  // while the writer runs
};

/// The tables that `declare` makes of `hits`, with `events` first. To read any other table is an `InputError`.
std::vector<ResultSpec> tables_made_by(const std::function<void(Slice&)>& declare, bool is_of_stream = false);

/// The same for the `lay_out` of a workspace.
template <class Workspace>
std::vector<ResultSpec> tables_of(void (*lay_out)(Slice&, Workspace&)) {
  return tables_made_by([&](Slice& slice) {
    Workspace unused{};
    lay_out(slice, unused);
  });
}

}  // namespace hitweave::compute
