#include "flow/result_sizes.hpp"

namespace hitweave::flow {

void ResultSizes::note(const PendingBatch& done) {
  const std::scoped_lock lock(mutex_);
  hits_ = done.hits;
  for (const Table& table : done.result.tables)
    rows_per_hit_[table.name] = static_cast<double>(table.rows()) / static_cast<double>(hits_ + 1);
}

void ResultSizes::reserve(PendingBatch& next) {
  std::size_t hits = 0;
  for (const HitRange& range : next.ranges) hits += range.n_hits;
  std::unique_lock lock(mutex_);
  // A small batch says little about a large one.
  if (hits > 2 * hits_) return;
  std::map<std::string, double> rows_per_hit = rows_per_hit_;
  lock.unlock();
  for (Table& table : next.result.tables) {
    table.resize(static_cast<std::size_t>(rows_per_hit[table.name] * static_cast<double>(hits)));
    table.resize(0);
  }
}

}  // namespace hitweave::flow
