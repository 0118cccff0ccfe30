#pragma once

#include <filesystem>
#include <optional>

namespace hitweave {

/// The cores' worth of CPU time that this process's control groups allow, rounded up. `root` stands for `/`.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// `wanted`, up to the cores that the process may run on. For 0, as many as its CPU quota keeps busy.
int usable_threads(int wanted);

}  // namespace hitweave
