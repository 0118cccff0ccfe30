#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "flow/host_threads.hpp"
#include "flow/pending_batch.hpp"
#include "flow/time_origin.hpp"
#include "flow/timeline.hpp"

namespace hitweave::flow {

/// One stream of hits, from its first batch to its last.
class HitStream {
 public:
  HitStream(const compute::StreamRules& rules, const Memory& memory, HostThreads& threads)
      : timeline_(rules, memory, threads.arena()), origin_(memory) {}

  /// Gives the batch, which has its columns, the ranges that they complete.
  void cut(PendingBatch& batch, bool ends, std::size_t most_hits);

 private:
  Timeline timeline_;
  TimeOrigin origin_;
  StreamTiming timing_;
  std::shared_ptr<std::int64_t> last_group_ = std::make_shared<std::int64_t>(-1);
};

/// Sums the `events` rows of a batch's slices into one, and numbers its groups on from the stream's batch before it.
void join_stream_slices(PendingBatch& batch, const StreamSpec& spec, HostThreads& threads);

}  // namespace hitweave::flow
