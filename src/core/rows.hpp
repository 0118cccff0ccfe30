#pragma once

#include "hitweave/table.hpp"

namespace hitweave {

/// The values must have their columns' types.
template <class... Values>
void add_row(Table& table, Values... values) {
  auto column = table.columns.begin();
  ((column++)->push_back(values), ...);
}

}  // namespace hitweave
