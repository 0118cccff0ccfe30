#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <span>
#include <string_view>
#include <vector>

#include "io/reader.hpp"

namespace hitweave::io {

/// LHCb's files are little-endian, as every processor is that this builds for.
template <class Number>
Number number_at(std::span<const std::uint8_t> bytes, std::size_t offset) {
  Number value;
  std::memcpy(&value, bytes.subspan(offset, sizeof value).data(), sizeof value);
  return value;
}

/// A binary file from front to back. Memory grows with what is really there, never with what the file declares.
class ByteReader {
 public:
  explicit ByteReader(const Path& path);

  /// Appends up to `count` bytes, and returns how many there were.
  std::size_t read(std::vector<std::uint8_t>& bytes, std::size_t count);

  /// The first bytes, which `read` then gives all the same. A pipe could not be opened a second time for them.
  std::span<const std::uint8_t> peek(std::size_t count);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] double share_read() const;
  [[noreturn]] void fail(std::uint64_t offset, std::string_view cause) const;

 private:
  Path path_;
  std::ifstream file_;
  std::vector<std::uint8_t> peeked_;
  std::uint64_t offset_ = 0;
  std::uintmax_t size_ = 0;  // 0 for a pipe
};

}  // namespace hitweave::io
