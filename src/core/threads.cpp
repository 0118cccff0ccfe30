#include "core/threads.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace hitweave {
namespace {

/// Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. "max" and -1 mean no limit.
std::optional<int> quota_of_group(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(static_cast<int>(std::ceil(quota / period))) : std::nullopt;
}

}  // namespace

std::optional<int> cpu_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // Every group above binds too. In a container only the topmost may be visible.
    for (auto path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
      const std::optional<int> own = quota_of_group(root / "sys/fs/cgroup" / controllers / path);
      if (own && (!tightest || *own < *tightest)) tightest = own;
      if (path.empty()) break;
    }
  }
  return tightest;
}

int usable_threads(int wanted) {
  static const std::optional<int> quota = cpu_quota();
  const int cores = tbb::info::default_concurrency();
  return std::min(wanted > 0 ? wanted : quota.value_or(cores), cores);
}

void for_parts(std::size_t rows, const std::function<void(std::size_t, std::size_t)>& work) {
  const auto run = [&](std::size_t first) { work(first, std::min(first + kRowsPerPart, rows)); };
  if (rows <= kRowsPerPart) return run(0);
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, rows, kRowsPerPart, run); });
}

}  // namespace hitweave
