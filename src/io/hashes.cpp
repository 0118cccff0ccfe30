#include "io/hashes.hpp"

#include <fmt/format.h>
#include <tbb/task_group.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "core/stop.hpp"
#include "io/byte_reader.hpp"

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

}  // namespace

std::string hash_of_files(std::span<const Path> files) {
  constexpr std::size_t kBlockBytes = 1 << 16;
  Hash hash;
  std::vector<std::uint8_t> block;
  for (const Path& path : files) {
    if (!std::filesystem::is_regular_file(path)) return "";
    for (ByteReader file(path); file.read(block, kBlockBytes) > 0; block.clear()) {
      stop_if_asked();
      if (tbb::is_current_task_group_canceling()) return "";
      hash.add(block.data(), block.size());
    }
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
