#include "core/threads.hpp"

#include "support/files.hpp"

namespace hitweave::test {
namespace {

std::optional<int> quota_with(const std::vector<std::pair<std::string, std::string>>& files) {
  const Scratch root;
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    root.write(name, text);
  }
  return cpu_quota(root / "");
}

TEST(CpuQuota, IsTheTightestOfTheGroupsRoundedUp) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/job\n"},
                        {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                        {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/hidden\n"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
}

}  // namespace
}  // namespace hitweave::test
