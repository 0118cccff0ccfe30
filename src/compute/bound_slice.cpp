#include "compute/bound_slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "hitweave/kernel/lane_limit.hpp"

namespace hitweave::compute {
namespace {

/// The column keeps its size, and later grows into the room without moving.
void* room_behind(Column& column, std::size_t rows) {
  const std::size_t size = column.size();
  column.resize(size + rows + kWidestLanes * sizeof(float));
  column.resize(size);
  return static_cast<std::byte*>(column.data()) + size * size_of(column.type());
}

Column* column_in(Tables& result, std::string_view table, std::string_view column) {
  const Table* own = result.find(table);
  return own != nullptr ? const_cast<Column*>(own->find(column)) : nullptr;
}

InputError unmade(std::string_view table) {
  return InputError(fmt::format("a step reads the table {}, which no step before it makes", table));
}

auto is_column(std::size_t table, std::string_view name) {
  return [=](const BoundSlice::ColumnOnDevice& column) { return column.table == table && column.name == name; };
}

/// Files make their keys from the column that divides a table's rows.
void require_nested(const ResultSpec& spec, std::span<const ResultSpec> earlier) {
  const auto parent =
      std::ranges::find_if(earlier, [&](const ResultSpec& own) { return own.columns.name == spec.nesting.parent; });
  const Column* counts = parent != earlier.end() ? parent->columns.find(spec.nesting.count_column) : nullptr;
  if (counts != nullptr && is_integer(counts->type()) && !spec.columns.columns.empty()) return;
  throw InputError(fmt::format("the table {} needs columns, and a column {} of whole numbers in an earlier table {}",
                               spec.columns.name, shown(spec.nesting.count_column), shown(spec.nesting.parent)));
}

}  // namespace

void* BoundSlice::take(Arena* arena, std::size_t& sum, std::size_t bytes) {
  sum += Arena::padded(bytes);
  bytes_.largest_buffer = std::max(bytes_.largest_buffer, bytes);
  return arena != nullptr ? arena->take_bytes(bytes) : nullptr;
}

void BoundSlice::set_scratch_taken(std::size_t bytes) {
  if (room_.scratch != nullptr) room_.scratch->move_mark(static_cast<std::ptrdiff_t>(bytes - bytes_.scratch));
  bytes_.scratch = bytes;
}

void* BoundSlice::upload(const void* values, std::size_t bytes) {
  void* copy = take_scratch(bytes);
  if (room_.queue != nullptr) room_.queue->copy(copy, values, bytes);
  return copy;
}

void BoundSlice::begin(const SliceHits& hits, const SliceRoom& room) {
  room_ = room;
  is_listing_ = false;
  bytes_ = {};
  late_writer_ = nullptr;
  late_result_ = nullptr;
  row_counts_ = static_cast<int*>(take(room_.tables, bytes_.tables, kMostTables * sizeof(int)));
  stream_ = hits.stream;
  auto* offsets = const_cast<std::uint32_t*>(hits.event_offsets);
  if (!hits.offsets_are_on_device && stream_) {
    stream_->clocks = static_cast<double*>(upload(stream_->clocks, clocks_for(hits.n_hits) * sizeof(double)));
  } else if (!hits.offsets_are_on_device) {
    offsets = static_cast<std::uint32_t*>(upload(offsets, (hits.n_events + 1) * sizeof(std::uint32_t)));
  }
  tables_.clear();
  tables_.push_back({"hits", {}, {hits.n_hits, nullptr, offsets, true}});
  tables_.push_back({"events", {}, {hits.n_events, nullptr, nullptr, true}, false, true});
  columns_.clear();
  for (const ColumnView& column : hits.columns) {
    auto* first = static_cast<std::byte*>(const_cast<void*>(column.data)) + hits.first_hit * size_of(column.type);
    columns_.push_back({kHits, column.name, column.type, first, !hits.columns_are_on_device});
  }
}

void BoundSlice::begin_listing(bool is_of_stream) {
  begin({{}, 0, 0, 0, nullptr, is_of_stream ? std::optional(StreamPlace{}) : std::nullopt}, {});
  is_listing_ = true;
}

BoundSlice::Bytes BoundSlice::measure(const Step& step, const SliceHits& hits, const TableNames& needed) {
  begin(hits, {&needed});
  step.declare(*this);
  for (std::size_t i = 0; i < tables_.size(); ++i) read_tables_[i] = tables_[i].is_read;
  return bytes_;
}

std::size_t BoundSlice::number_of(std::string_view table) const {
  return std::ranges::find(tables_, table, &TableOnDevice::name) - tables_.begin();
}

std::size_t BoundSlice::find_table(std::string_view name) {
  const std::size_t number = number_of(name);
  if (number == tables_.size() && !is_listing_) throw unmade(name);
  if (number == tables_.size()) tables_.push_back({name, {}, {0, nullptr, nullptr, true}});
  tables_[number].is_read = true;
  return number;
}

std::size_t BoundSlice::add_table(std::string_view name, std::size_t bound, const Nesting& nesting) {
  const std::size_t number = tables_.size();
  if (number_of(name) < number) throw InputError(fmt::format("a step makes the table {}, which exists already", name));
  if (number == kMostTables) throw InputError(fmt::format("a chain may have {} tables at most", kMostTables));
  auto* offsets = static_cast<std::uint32_t*>(take(room_.tables, bytes_.tables, (n_events() + 1) * sizeof(int)));
  const bool is_needed = room_.needed == nullptr || room_.needed->contains(name);
  tables_.push_back({name,
                     nesting,
                     {bound, row_counts_ != nullptr ? row_counts_ + number : nullptr, offsets, is_needed},
                     false,
                     true});
  return number;
}

std::optional<const void*> BoundSlice::find_column(std::size_t table, std::string_view name, Type type,
                                                   bool is_required) {
  const auto found = std::ranges::find_if(columns_, is_column(table, name));
  if (found == columns_.end()) {
    if (!is_required || (is_listing_ && (!tables_[table].is_made || table == kEvents))) return std::nullopt;
    throw InputError(fmt::format("a step reads the column {}, which {} lacks", name, tables_[table].name));
  }
  if (found->type != type) {
    throw InputError(fmt::format("a step reads the column {} of {} as {}, but it holds {}", name, tables_[table].name,
                                 name_of(type), name_of(found->type)));
  }
  if (std::exchange(found->is_on_host, false))
    found->values = upload(found->values, tables_[table].rows.bound * size_of(type));
  return found->values;
}

void* BoundSlice::add_column(std::size_t table, std::string_view name, Type type) {
  if (late_result_ != nullptr)
    return static_cast<std::byte*>((*late_result_)[name].data()) + late_first_row_ * size_of(type);
  const Rows& rows = tables_[table].rows;
  if (is_listing_ && (type == Type::text || std::ranges::any_of(columns_, is_column(table, name))))
    throw InputError(fmt::format("the column {} of {} is made twice, or holds no numbers", name, tables_[table].name));
  void* values = nullptr;
  if (Column* own = room_.in_place != nullptr ? column_in(*room_.in_place, tables_[table].name, name) : nullptr) {
    values = room_behind(*own, rows.bound);
  } else if (rows.is_needed) {
    values = take(room_.tables, bytes_.tables, rows.bound * size_of(type));
  }
  columns_.push_back({table, name, type, values});
  return values;
}

bool BoundSlice::put_off(std::size_t table, LateWriter writer) {
  if (!room_.takes_late_table || has_late_table() || table >= tables_.size() || read_tables_[table] ||
      !tables_[table].rows.is_needed)
    return false;
  late_table_ = table;
  late_writer_ = std::move(writer);
  return true;
}

void BoundSlice::write_late_table(Table& result, std::size_t first_row) {
  late_result_ = &result;
  late_first_row_ = first_row;
  late_writer_(*room_.queue, as_output(late_table_));
}

void BoundSlice::locate(const Tables& shape, std::vector<const void*>& values) const {
  values.clear();
  for (const Table& table : shape.tables) {
    const std::size_t number = number_of(table.name);
    // A result has its columns in the order in which they were made.
    auto next = columns_.begin();
    for (const Column& column : table.columns) {
      next = std::find_if(next, columns_.end(), is_column(number, column.name()));
      if (next == columns_.end()) throw Error("a step declares other columns for other hits, such as " + column.name());
      values.push_back(next->values);
    }
  }
}

std::vector<ResultSpec> tables_made_by(const std::function<void(Slice&)>& declare, bool is_of_stream) {
  BoundSlice slice;
  slice.begin_listing(is_of_stream);
  declare(slice);
  std::vector<ResultSpec> specs;
  for (const BoundSlice::TableOnDevice& table : slice.tables().subspan(BoundSlice::kEvents)) {
    if (!table.is_made) throw unmade(table.name);
    specs.push_back({{std::string(table.name), {}}, table.nesting});
  }
  for (const BoundSlice::ColumnOnDevice& column : slice.columns())
    specs[column.table - BoundSlice::kEvents].columns.columns.emplace_back(std::string(column.name), column.type);
  for (std::size_t i = 1; i < specs.size(); ++i) require_nested(specs[i], std::span(specs).first(i));
  return specs;
}

}  // namespace hitweave::compute
