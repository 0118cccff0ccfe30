#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/arena.hpp"
#include "compute/drivers.hpp"
#include "hitweave/kernel/check/fibers.hpp"
#include "hitweave/kernel/dispatch.hpp"
#include "math/random.hpp"
#include "probe.hpp"
#include "support/devices.hpp"

namespace hitweave::test {
namespace {

using compute::BuiltTargets;
using Team = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(Team);

std::vector<int> list(const int* first, int count) { return {first, first + count}; }

std::unique_ptr<ProbeData> probed(const Options& options, ProbeLaunch launch = ProbeLaunch::warps) {
  auto data = std::make_unique<ProbeData>();
  math::Random random(1, 0);
  for (int& value : data->values) value = static_cast<int>(random.uniform(1, 10));
  for (float& operand : data->operands) operand = static_cast<float>(random.uniform(0.5, 2));
  for (ProbeRecord& record : data->records) {
    for (float* value : {&record.a, &record.b, &record.c, &record.d})
      *value = static_cast<float>(random.uniform(-1, 1));
  }
  data->count = kProbeValues;
  data->n_groups = kProbeGroups;
  std::iota(std::rbegin(data->groups), std::rend(data->groups), 0);
  const auto device = compute::open_devices(options).front();
  const auto memory = device->upload(data.get(), sizeof(ProbeData));
  const auto queue = device->make_queue();
  BuiltTargets::dispatch(device->target(), [&](auto target) {
    run_probes<target()>(*queue, reinterpret_cast<ProbeData*>(memory.get()), launch);
  });
  queue->copy(data.get(), memory.get(), sizeof(ProbeData));
  queue->wait();
  return data;
}

void expect_plain_loops(const std::unique_ptr<ProbeData>& data) {
  EXPECT_EQ(data->teams_run, kProbeGroups);
  EXPECT_EQ(data->claims_won, 1);
  for (int group = 0; group < kProbeGroups; ++group) {
    SCOPED_TRACE(group);
    const int n = group * kProbeStep;
    const int first = group * kProbeRoom;
    const std::vector<int> values = list(data->values, n);
    std::vector<int> starts(n);
    std::exclusive_scan(values.begin(), values.end(), starts.begin(), 0);
    std::vector<int> kept;
    for (int i = 0; i < n; ++i) {
      if (values[i] > 4) kept.push_back(i);
    }
    EXPECT_EQ(data->sum[group], std::accumulate(values.begin(), values.end(), 0));
    EXPECT_EQ(list(data->starts + first, n), starts);
    EXPECT_EQ(list(data->compacted + first, data->compacted_count[group]), kept);
    EXPECT_EQ(list(data->packed + first, data->packed_count[group]), kept);
    for (int i = 0; i < n; ++i) {
      if (values[i] > 1 && values[i] <= 4) kept.push_back(i);
    }
    EXPECT_EQ(list(data->dealt + first, static_cast<int>(kept.size())), kept);
    std::vector<float> stripes(data->operands + group, data->operands + group + 32);
    for (int half = 16; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) stripes[i] += stripes[i + half];
    }
    EXPECT_EQ(data->stripes[group], stripes[0]);
    const auto best = n == 0 ? -1 : std::max_element(values.begin(), values.end()) - values.begin();
    EXPECT_EQ(data->best_item[group], best) << "the first of equal bids wins";
    EXPECT_EQ(data->best_value[group], n == 0 ? 0 : static_cast<float>(best) / 2);
  }
}

TEST_P(Team, OperationsEqualPlainLoopsHoweverTeamsAreLaunched) {
  using enum ProbeLaunch;
  for (const ProbeLaunch launch : {warps, narrow_teams, wide_teams, counted, listed}) {
    SCOPED_TRACE(static_cast<int>(launch));
    expect_plain_loops(probed(options(), launch));
  }
}

TEST_P(Team, LanesGatherWholeRecords) {
  const auto data = probed(options());
  for (int i = 0; i < kProbeValues; ++i) {
    const ProbeRecord& record = data->records[i * 7 % 64];
    EXPECT_EQ(data->from_records[i], (record.a - record.b) * record.c + record.d);
  }
}

TEST_P(Team, ArithmeticIsRoundedAfterEveryOperation) {
  const auto data = probed(options());
  for (int i = 0; i < kProbeValues; ++i) {
    const float x = data->operands[i];
    EXPECT_EQ(data->arithmetic[i], (x * x - 1.7F) / std::sqrt(x) + 1.0F / x);
  }
}

TEST_P(Team, PrefixSumsCrossTiles) {
  const auto device = compute::open_devices(options()).front();
  const auto queue = device->make_queue();
  compute::Arena arena(*device);
  for (const int count : {1, 255, 256, 257, 9000}) {
    std::vector<int> sizes(count);
    for (int i = 0; i < count; ++i) sizes[i] = i * 7 % 5 + 1;
    arena.reset(4 * compute::Arena::padded((count + 1) * sizeof(int)));
    int* starts = arena.take<int>(count + 1);
    const compute::PrefixSums sums{count, arena.take<int>(count), starts, arena.take<int>(1), arena.take<int>(count)};
    queue->copy(sums.sizes, sizes.data(), count * sizeof(int));
    BuiltTargets::dispatch(device->target(), [&](auto target) { run_prefix_sums<target()>(*queue, sums); });
    std::vector<int> got(count + 1);
    queue->copy(got.data(), starts, got.size() * sizeof(int));
    int total = 0;
    queue->copy(&total, sums.total, sizeof total);
    queue->wait();
    EXPECT_EQ(total, got.back());
    std::vector<int> expected(count + 1);
    std::inclusive_scan(sizes.begin(), sizes.end(), expected.begin() + 1);
    EXPECT_EQ(got, expected);
  }
}

// AddressSanitizer does not follow a switch of stacks.
#if !defined(__SANITIZE_ADDRESS__)
TEST(CheckingTeam, RunsMembersOutOfOrder) {
  compute::Fibers fibers(32);
  std::vector<int> order;
  fibers.run([](void* list, int rank) { static_cast<std::vector<int>*>(list)->push_back(rank); }, &order);
  EXPECT_EQ(order.size(), 32);
  EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
}

TEST(CheckingTeam, ReportsAMissedBarrier) {
  compute::Fibers fibers(32);
  const auto diverge = [](void* own, int rank) {
    if (rank > 0) static_cast<compute::Fibers*>(own)->barrier();
  };
  EXPECT_THROW(fibers.run(diverge, &fibers), Error);
}
#endif

TEST(Devices, AnUnusableBackEndIsAnErrorWithItsReason) {
  for (const DeviceInfo& device : list_devices()) {
    if (device.problem.empty()) continue;
    const Options options{.backend = device.backend, .device = device.index, .isa = device.isa};
    EXPECT_THAT([&] { compute::open_devices(options); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(device.problem)));
  }
  EXPECT_THROW(compute::open_devices({.backend = Backend::cpu, .device = 7}), InputError);
}

}  // namespace
}  // namespace hitweave::test
