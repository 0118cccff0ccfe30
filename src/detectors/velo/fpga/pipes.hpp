#pragma once

// The pipes between the FPGA design's kernels, and what flows through them.

#include <cstdint>
#include <sycl/ext/intel/fpga_extensions.hpp>
#include <utility>

#include "detectors/velo/kernels/banks.hpp"
#include "detectors/velo/kernels/sums.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kWorkers = HITWEAVE_FPGA_WORKERS;
static_assert(kWorkers == 4 || kWorkers == 8 || kWorkers == 16);

/// A bank for one sensor. One without words ends the event.
struct Job {
  int sensor, sensors_in_bank, n_words;
};

inline constexpr int kPacketSize = 16;

/// A packet without words ends the event.
struct WordPacket {
  int count;
  bool ends_job;
  std::uint32_t words[kPacketSize];
};

struct ClusterPacket {
  enum class Ends : int { nothing, job, event };
  int count;
  Ends ends;
  int bad, masked;
  SumOf<int> clusters[kPacketSize];
};

template <class Name, class Item, int kIndex = 0>
struct PipeId;
template <class Name, class Item, int kIndex = 0>
using Pipe = sycl::ext::intel::pipe<PipeId<Name, Item, kIndex>, Item, 64>;

using Jobs = Pipe<struct FromProducer, Job>;
using Words = Pipe<struct FromProducer, WordPacket>;
using Tallies = Pipe<struct FromProducer, Tally>;
using Collected = Pipe<struct FromCollector, ClusterPacket>;
template <int kWorker>
using JobsOf = Pipe<struct ToWorker, Job, kWorker>;
template <int kWorker>
using WordsOf = Pipe<struct ToWorker, WordPacket, kWorker>;
template <int kWorker>
using ClustersOf = Pipe<struct FromWorker, ClusterPacket, kWorker>;

/// The barrier's members are the workers, and after them these two.
inline constexpr int kProducer = kWorkers;
inline constexpr int kConsumer = kWorkers + 1;
template <int kMember>
using Done = Pipe<struct ToArbiter, bool, kMember>;
template <int kMember>
using Release = Pipe<struct FromArbiter, bool, kMember>;

template <int kMember>
void wait_for_the_others() {
  Done<kMember>::write(true);
  Release<kMember>::read();
}

/// A pipe is chosen at compile time, so this unrolls `body(index)` with each index as a constant.
template <int kCount, class Body>
void for_each_pipe(Body body) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) { (body(std::integral_constant<int, kIndex>{}), ...); }
  (std::make_integer_sequence<int, kCount>{});
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
