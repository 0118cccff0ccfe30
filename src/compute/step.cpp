#include "hitweave/kernel/step.hpp"

#include <algorithm>

#include "compute/bound_slice.hpp"

namespace hitweave::compute {

// Every result has `events`, so a step runs if it has nothing else, or if it gives the events their status.
bool Step::keep_for(TableNames& needed) {
  BoundSlice slice;
  slice.begin_listing();
  declare(slice);
  const auto others = slice.tables().subspan(BoundSlice::kEvents + 1);
  const bool has_tables = std::ranges::any_of(others, &BoundSlice::TableOnDevice::is_made);
  const bool is_wanted =
      std::ranges::any_of(others, [&](const auto& table) { return table.is_made && needed.contains(table.name); });
  const bool has_status = std::ranges::any_of(slice.columns(), [](const auto& column) {
    return column.table == BoundSlice::kEvents && column.name == "status";
  });
  if (has_tables && !is_wanted && !has_status) return false;
  for (const BoundSlice::TableOnDevice& table : others) {
    if (table.is_read) needed.emplace(table.name);
  }
  return true;
}

void Chain::declare(Slice& slice) const {
  for (const auto& step : steps_) step->declare(slice);
}

void Chain::enqueue(Queue& queue, Slice& slice) const {
  for (const auto& step : steps_) step->enqueue(queue, slice);
}

Slicing Chain::slicing() const { return steps_.empty() ? Slicing() : steps_.front()->slicing(); }

bool Chain::keep_for(TableNames& needed) {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (!(*step)->keep_for(needed)) step->reset();
  }
  std::erase(steps_, nullptr);
  return !steps_.empty();
}

}  // namespace hitweave::compute
