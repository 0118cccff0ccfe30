#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>

namespace hitweave {

/// The cores' worth of CPU time that this process's control groups allow, rounded up. `root` stands for `/`.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// `wanted`, up to the cores that the process may run on. For 0, as many as its CPU quota keeps busy.
int usable_threads(int wanted);

/// Rows that are worth a task of their own when they are copied or scanned.
inline constexpr std::size_t kRowsPerPart = 1 << 15;

/// Runs `work(first, last)` for the parts of so many rows, side by side. The caller takes on no other work meanwhile.
void for_parts(std::size_t rows, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace hitweave
