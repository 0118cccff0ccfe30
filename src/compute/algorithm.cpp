#include "compute/algorithm.hpp"

namespace hitweave::compute {

void Slice::begin(const Tables& shape, Arena& arena) {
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
  return outputs_[table][&declared - columns.columns.data()] = arena_->take_bytes(rows * size_of(type));
}

}  // namespace hitweave::compute
