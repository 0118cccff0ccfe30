#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "flow/host_threads.hpp"
#include "flow/pending_batch.hpp"
#include "flow/timeline.hpp"
#include "io/time_origin.hpp"

namespace hitweave::flow {

/// One stream of hits, from its first batch to its last.
class HitStream {
 public:
  HitStream(const compute::StreamRules& rules, const Memory& memory, HostThreads& threads)
      : timeline_(rules, memory, threads.arena()), origin_(memory) {}

  /// Gives the batch, which has its columns, the ranges that they complete. For `clock_ns`, see `Input`.
  void cut(PendingBatch& batch, bool ends, std::optional<std::int64_t> clock_ns, std::size_t most_hits);

 private:
  Timeline timeline_;
  io::TimeOrigin origin_;
  StreamTiming timing_;
  std::shared_ptr<StreamNumbers> numbers_ = std::make_shared<StreamNumbers>();
};

/// Sums the `events` rows of a batch's slices into one, and numbers its groups and its references on from the
/// stream's batch before it.
void join_stream_slices(PendingBatch& batch, const Detector& detector, HostThreads& threads);

}  // namespace hitweave::flow
