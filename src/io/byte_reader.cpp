#include "io/byte_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "hitweave/error.hpp"

namespace hitweave::io {

static_assert(std::endian::native == std::endian::little);

ByteReader::ByteReader(const Path& path) : path_(path), file_(path, std::ios::binary) {
  if (!file_)
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  if (std::filesystem::is_directory(path)) throw InputError(fmt::format("{} is a folder, not a file", path.string()));
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
}

std::size_t ByteReader::read(std::vector<std::uint8_t>& bytes, std::size_t count) {
  constexpr std::size_t kStep = 1 << 16;
  const std::size_t before = bytes.size();
  const auto from_peeked = static_cast<std::ptrdiff_t>(std::min(count, peeked_.size()));
  bytes.insert(bytes.end(), peeked_.begin(), peeked_.begin() + from_peeked);
  peeked_.erase(peeked_.begin(), peeked_.begin() + from_peeked);
  while (bytes.size() - before < count && file_) {
    const std::size_t held = bytes.size();
    bytes.resize(held + std::min(kStep, count - (held - before)));
    file_.read(reinterpret_cast<char*>(bytes.data() + held), static_cast<std::streamsize>(bytes.size() - held));
    bytes.resize(held + file_.gcount());
  }
  if (file_.bad()) fail(offset_, "the file cannot be read from here on");
  offset_ += bytes.size() - before;
  return bytes.size() - before;
}

std::span<const std::uint8_t> ByteReader::peek(std::size_t count) {
  std::vector<std::uint8_t> bytes;
  read(bytes, count);
  offset_ -= bytes.size();
  peeked_.insert(peeked_.begin(), bytes.begin(), bytes.end());
  return std::span(peeked_).first(bytes.size());
}

double ByteReader::share_read() const {
  return size_ == 0 ? 0 : static_cast<double>(offset_) / static_cast<double>(size_);
}

void ByteReader::fail(std::uint64_t offset, std::string_view cause) const {
  throw InputError(fmt::format("{}, byte {}: {}", path_.string(), offset, cause));
}

}  // namespace hitweave::io
