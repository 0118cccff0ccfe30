#pragma once

#include <map>
#include <mutex>
#include <string>

#include "flow/pending_batch.hpp"

namespace hitweave::flow {

/// How many rows each table has lately had for a hit. A result that starts at about its final size is not moved while
/// it is filled, and fits the memory of an earlier one.
class ResultSizes {
 public:
  void note(const PendingBatch& done);
  void reserve(PendingBatch& next);

 private:
  std::mutex mutex_;
  std::map<std::string, double> rows_per_hit_;
  std::size_t hits_ = 0;
};

}  // namespace hitweave::flow
