#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"
#include "probe.hpp"

namespace hitweave::test::inline HITWEAVE_TARGET_NAMESPACE {

template <int kWidth>
struct TeamProbe {
  static constexpr const char* kName = "TeamProbe";
  static constexpr int kThreads = kWidth;
  struct Shared {
    int reversed[kProbeRoom];
    int next[2];
  };
  ProbeData* data;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    const int n = group * kProbeStep;
    const int first = group * kProbeRoom;
    const int* values = data->values;
    team.for_each(n, [&](int i) { shared.reversed[n - 1 - i] = values[i]; });
    const auto sum = team.sum(n, [&](int i) { return shared.reversed[i]; });
    team.scan(
        n, [&](int i) { return values[i]; }, [&](int i, int before) { data->starts[first + i] = before; });
    const int compacted = team.compact(
        n, [&](int i) { return values[i] > 4; }, [&](int i, int place) { data->compacted[first + place] = i; });
    const int packed = team.pack(n, kProbeValues, [&](Ints items, auto keep) {
      keep(load(values + first_lane(items)) > 4)(data->packed + first, items);
    });
    team.once([&] {
      shared.next[0] = 0;
      shared.next[1] = compacted;
    });
    team.deal(
        n, shared.next, [&](int i) { return values[i] > 4 ? 0 : (values[i] > 1 ? 1 : -1); },
        [&](int i, int slot) { data->dealt[first + slot] = i; });
    const Best<1> best = team.template best_of<1>(n, [&](Ints items) {
      return Bid<1>{to_float(gather(values, items)), {to_float(items) * 0.5F}};
    });
    team.once([&] {
      data->sum[group] = static_cast<int>(sum);
      data->compacted_count[group] = compacted;
      data->packed_count[group] = packed;
      data->best_item[group] = best.item;
      data->best_value[group] = best.value[0];
      data->stripes[group] = sum_of_stripes(data->operands + group);
      atomic_add(data->teams_run, 1);
      if (compare_and_swap(data->claim, 0, group + 1) == 0) atomic_add(data->claims_won, 1);
    });
  }
};

struct LaneProbe {
  static constexpr const char* kName = "LaneProbe";
  ProbeData* data;

  HITWEAVE_FN void operator()(Ints items, Mask /*live*/) const {
    const Floats x = load(data->operands + first_lane(items));
    store(data->arithmetic + first_lane(items), (x * x - 1.7F) / sqrt(x) + 1.0F / x);
    const Quartet record = gather_quartets(data->records, (items * 7) & 63);
    store(data->from_records + first_lane(items), (record.a - record.b) * record.c + record.d);
  }
};

}  // namespace hitweave::test::inline HITWEAVE_TARGET_NAMESPACE

namespace hitweave::test {

template <compute::Target kTarget>
void run_probes(compute::Queue& queue, ProbeData* data, ProbeLaunch launch) {
  const TeamProbe<32> probe{data};
  constexpr int kLimit = 3 * kProbeGroups;
  if (launch == ProbeLaunch::warps) launch_teams(queue, probe, kProbeGroups);
  if (launch == ProbeLaunch::narrow_teams) launch_teams(queue, TeamProbe<8>{data}, kProbeGroups);
  if (launch == ProbeLaunch::wide_teams) launch_teams(queue, TeamProbe<128>{data}, kProbeGroups);
  if (launch == ProbeLaunch::counted) launch_teams(queue, probe, &data->n_groups, kLimit);
  if (launch == ProbeLaunch::listed) launch_teams(queue, probe, GroupList{data->groups, &data->n_groups, kLimit});
  launch_lanes(queue, LaneProbe{data}, &data->count, kProbeValues);
}

template <compute::Target kTarget>
void run_prefix_sums(compute::Queue& queue, const compute::PrefixSums& sums) {
  prefix_sums(queue, sums);
}

template void run_probes<kThisTarget>(compute::Queue& queue, ProbeData* data, ProbeLaunch launch);
template void run_prefix_sums<kThisTarget>(compute::Queue& queue, const compute::PrefixSums& sums);

}  // namespace hitweave::test
