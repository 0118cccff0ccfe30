#include "flow/join.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hitweave::flow {
namespace {

bool outgrows(const Table& table, const Slot& slot) {
  const std::size_t rows = table.rows() + slot.rows_in(table);
  return std::ranges::any_of(table.columns, [&](const Column& column) { return rows > column.capacity(); });
}

/// Moving a table holds up every device, so it grows to about what the whole batch will need.
void grow(Table& table, const Slot& slot, const PendingBatch& batch) {
  // The table's final size is estimated from the hits so far, which is unreliable while they are few.
  constexpr double kHitsPerForesight = 1 << 14;
  const double most_foresight = std::max(16.0, static_cast<double>(batch.hits_placed) / kHitsPerForesight);
  const std::size_t rows = table.rows();
  const double to_come = static_cast<double>(batch.hits + 1) / static_cast<double>(batch.hits_placed + 1);
  table.resize(static_cast<std::size_t>(static_cast<double>(rows + slot.rows_in(table)) *
                                        std::clamp<double>(to_come, 1, most_foresight)));
  table.resize(rows);
}

void require_within_bound(const Table& table, const Slot& slot) {
  const std::size_t bound = slot.slice.tables()[slot.slice.number_of(table.name)].rows.bound;
  if (slot.rows_in(table) > bound)
    throw Error(fmt::format("a step has counted more rows of {} than its bound of {}", table.name, bound));
}

}  // namespace

void place_in_order(PendingBatch& batch) {
  std::vector<Table>& tables = batch.result.tables;
  while (!batch.is_recalled && !batch.unplaced.empty() && batch.unplaced.front()->stage == Slot::Stage::counted) {
    Slot& slot = *batch.unplaced.front();
    const auto must_grow = [&](const Table& table) { return !slot.is_in_place && outgrows(table, slot); };
    if (batch.downloads > 0 && std::ranges::any_of(tables, must_grow)) return;
    batch.hits_placed += slot.hits.n_hits;
    slot.first_rows.clear();
    for (Table& table : tables) {
      require_within_bound(table, slot);
      if (batch.downloads == 0 && must_grow(table)) grow(table, slot, batch);
      slot.first_rows.push_back(table.rows());
      table.resize(table.rows() + slot.rows_in(table));
    }
    slot.stage = Slot::Stage::placed;
    ++batch.downloads;
    batch.unplaced.pop_front();
  }
}

}  // namespace hitweave::flow
