#include "io/hashes.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <thread>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "core/stop.hpp"

namespace hitweave::io {
namespace {

class Hash {
 public:
  Hash() { XXH3_128bits_reset(&state_); }

  void add(const void* bytes, std::size_t count) { XXH3_128bits_update(&state_, bytes, count); }

  [[nodiscard]] std::string text() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }

 private:
  XXH3_state_t state_{};
};

[[noreturn]] void refuse_unreadable(const Path& path) {
  throw InputError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
}

void read_block(std::FILE* file, const Path& path, std::size_t offset, std::span<char> block) {
  while (!block.empty()) {
    const ssize_t more = pread(fileno(file), block.data(), block.size(), static_cast<off_t>(offset));
    if (more < 0) refuse_unreadable(path);
    if (more == 0) throw InputError(path.string() + " became shorter while it was read");
    block = block.subspan(more);
    offset += more;
  }
}

/// A thread hashes faster than it reads. So several read, and each hashes its own block in turn, from its own cache.
void add_file(Hash& hash, const Path& path) {
  constexpr std::size_t kBlockBytes = 1 << 19;
  constexpr int kMostReaders = 4;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) refuse_unreadable(path);
  const std::size_t size = std::filesystem::file_size(path);
  std::atomic<std::size_t> dealt = 0;
  std::atomic<std::size_t> hashed = 0;
  const auto take_turns = [&](int /*reader*/) {
    std::vector<char> block;
    for (std::size_t offset = 0; (offset = dealt.fetch_add(kBlockBytes)) < size; hashed += block.size()) {
      stop_if_asked();
      block.resize(std::min(kBlockBytes, size - offset));
      read_block(file.get(), path, offset, block);
      while (hashed != offset && !tbb::is_current_task_group_canceling()) std::this_thread::yield();
      if (tbb::is_current_task_group_canceling()) return;
      hash.add(block.data(), block.size());
    }
  };
  const int readers =
      std::clamp(tbb::this_task_arena::max_concurrency() / kMostReaders, 1, size > kBlockBytes ? kMostReaders : 1);
  tbb::parallel_for(0, readers, stoppable(take_turns));
}

}  // namespace

std::string hash_of_files(std::span<const Path> files) {
  Hash hash;
  for (const Path& path : files) {
    if (!std::filesystem::is_regular_file(path)) return "";
    add_file(hash, path);
    if (tbb::is_current_task_group_canceling()) return "";
  }
  return hash.text();
}

std::string hash_of_columns(std::span<const ColumnView> columns) {
  Hash hash;
  for (const ColumnView& column : columns) {
    const std::string head = fmt::format("{} {} {};", column.name, name_of(column.type), column.size);
    hash.add(head.data(), head.size());
    if (column.size > 0) hash.add(column.data, column.size * size_of(column.type));
  }
  return hash.text();
}

std::string hash_of_table(const Table& table) {
  return hash_of_columns(std::vector<ColumnView>(table.columns.begin(), table.columns.end()));
}

}  // namespace hitweave::io
