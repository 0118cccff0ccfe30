#pragma once

#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::test {

/// Input and output of kernels that use each operation of the team once. Group g works on the first
/// `g * kProbeStep` values, and writes its lists from `g * kProbeRoom` on.
inline constexpr int kProbeGroups = 12;
inline constexpr int kProbeStep = 13;
inline constexpr int kProbeValues = kProbeGroups * kProbeStep;
inline constexpr int kProbeRoom = kProbeValues + 16;

enum class ProbeLaunch : std::uint8_t { warps, narrow_teams, wide_teams, counted, listed };

struct alignas(16) ProbeRecord {
  float a, b, c, d;
};

struct ProbeData {
  ProbeRecord records[kProbeRoom];
  float from_records[kProbeRoom];
  int groups[kProbeGroups], n_groups;
  int values[kProbeRoom];
  int count;
  int sum[kProbeGroups], compacted_count[kProbeGroups], packed_count[kProbeGroups], best_item[kProbeGroups];
  float best_value[kProbeGroups];
  int starts[kProbeGroups * kProbeRoom], compacted[kProbeGroups * kProbeRoom], packed[kProbeGroups * kProbeRoom];
  int dealt[kProbeGroups * kProbeRoom];
  float stripes[kProbeGroups];
  int teams_run, claim, claims_won;
  float operands[kProbeRoom], arithmetic[kProbeRoom];
};

template <compute::Target kTarget>
void run_probes(compute::Queue& queue, ProbeData* data, ProbeLaunch launch);

template <compute::Target kTarget>
void run_prefix_sums(compute::Queue& queue, const compute::PrefixSums& sums);

}  // namespace hitweave::test
