#include "compute/algorithm.hpp"

#include "compute/lane_limit.hpp"

namespace hitweave::compute {
namespace {

/// The column keeps its size, and later grows into the room without moving.
void* room_behind(Column& column, std::size_t rows) {
  const std::size_t size = column.size();
  column.resize(size + rows + kWidestLanes * sizeof(float));
  column.resize(size);
  return static_cast<std::byte*>(column.data()) + size * size_of(column.type());
}

}  // namespace

void Slice::begin(const Tables& shape, Arena& arena, Tables* in_place) {
  in_place_ = in_place;
  shape_ = &shape;
  arena_ = &arena;
  outputs_.resize(shape.tables.size());
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].assign(shape.tables[i].columns.size(), nullptr);
  row_counts = arena.take<int>(shape.tables.size());
}

void* Slice::output(std::size_t table, std::string_view column, Type type, std::size_t rows) {
  const Table& columns = shape_->tables.at(table);
  const Column& declared = columns[column];
  if (declared.type() != type) throw Error("the kernels and the result disagree on the type of " + declared.name());
  const auto index = static_cast<std::size_t>(&declared - columns.columns.data());
  void*& room = outputs_[table][index];
  if (room != nullptr) return room;
  room = in_place_ != nullptr ? room_behind(in_place_->tables[table].columns[index], rows)
                              : arena_->take_bytes(rows * size_of(type));
  return room;
}

}  // namespace hitweave::compute
