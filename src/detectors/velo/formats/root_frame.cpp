#include "detectors/velo/formats/root_frame.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "hitweave/error.hpp"

namespace hitweave::lhcb {
namespace {

using Bytes = std::span<const std::uint8_t>;
using Room = std::span<std::uint8_t>;

constexpr std::size_t kFrameBytes = 9;
constexpr std::size_t kMostUnpacked = 256 << 20;

std::size_t size_at(Bytes frame, std::size_t at) { return frame[at] | frame[at + 1] << 8 | frame[at + 2] << 16; }

/// An LZ4 stream follows its XXH64, most significant byte first.
XXH64_canonical_t lz4_hash(Bytes stream) {
  XXH64_canonical_t hash;
  XXH64_canonicalFromHash(&hash, XXH64(stream.data(), stream.size(), 0));
  return hash;
}

bool unpack(std::string_view codec, Bytes stream, Room out) {
  if (codec == "ZL") {
    uLongf size = out.size();
    return uncompress(out.data(), &size, stream.data(), stream.size()) == Z_OK && size == out.size();
  }
  if (codec == "XZ") {
    std::uint64_t memory_limit = kMostUnpacked;
    std::size_t read = 0;
    std::size_t size = 0;
    return lzma_stream_buffer_decode(&memory_limit, 0, nullptr, stream.data(), &read, stream.size(), out.data(), &size,
                                     out.size()) == LZMA_OK &&
           size == out.size();
  }
  if (codec != "L4") throw InputError("the record's compression is none of zlib, xz and LZ4");
  if (stream.size() < sizeof(XXH64_canonical_t)) return false;
  const Bytes body = stream.subspan(sizeof(XXH64_canonical_t));
  const XXH64_canonical_t hash = lz4_hash(body);
  return std::memcmp(&hash, stream.data(), sizeof hash) == 0 &&
         LZ4_decompress_safe(reinterpret_cast<const char*>(body.data()), reinterpret_cast<char*>(out.data()),
                             static_cast<int>(body.size()), static_cast<int>(out.size())) == std::ssize(out);
}

/// Returns the stream's size, or 0 on failure.
std::size_t pack(std::string_view codec, Bytes bytes, Room frame, Room out) {
  const auto mark = [&](std::string_view letters) { std::ranges::copy(letters, frame.begin()); };
  if (codec == "zlib") {
    mark("ZL\x08");
    uLongf size = out.size();
    return compress2(out.data(), &size, bytes.data(), bytes.size(), Z_BEST_SPEED) == Z_OK ? size : 0;
  }
  if (codec == "xz") {
    mark("XZ");
    std::size_t size = 0;
    const lzma_ret outcome = lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, bytes.data(), bytes.size(),
                                                     out.data(), &size, out.size());
    return outcome == LZMA_OK ? size : 0;
  }
  mark("L4\x01");
  const Room body = out.subspan(sizeof(XXH64_canonical_t));
  const int size =
      LZ4_compress_default(reinterpret_cast<const char*>(bytes.data()), reinterpret_cast<char*>(body.data()),
                           static_cast<int>(bytes.size()), static_cast<int>(body.size()));
  const XXH64_canonical_t hash = lz4_hash(body.first(size));
  std::memcpy(out.data(), &hash, sizeof hash);
  return size == 0 ? 0 : sizeof hash + size;
}

}  // namespace

std::size_t unpacked_size(Bytes packed) {
  std::size_t size = 0;
  for (std::size_t at = 0; at + kFrameBytes <= packed.size(); at += kFrameBytes + size_at(packed, at + 3))
    size += size_at(packed, at + 6);
  return size;
}

void unpack_frames(Bytes packed, std::vector<std::uint8_t>& bytes) {
  while (!packed.empty()) {
    if (packed.size() < kFrameBytes || size_at(packed, 3) > packed.size() - kFrameBytes)
      throw InputError("a compressed block is longer than its record");
    const std::size_t held = bytes.size();
    if (held + size_at(packed, 6) > kMostUnpacked)
      throw InputError(fmt::format("the record unpacks to over {} MiB, which is the limit", kMostUnpacked >> 20));
    bytes.resize(held + size_at(packed, 6));
    if (!unpack({reinterpret_cast<const char*>(packed.data()), 2}, packed.subspan(kFrameBytes, size_at(packed, 3)),
                std::span(bytes).subspan(held)))
      throw InputError("the record's compressed data is corrupt");
    packed = packed.subspan(kFrameBytes + size_at(packed, 3));
  }
}

std::vector<std::uint8_t> pack_frames(Bytes bytes, std::string_view codec) {
  // Sizes have 24 bits, and data that does not compress grows a little.
  constexpr std::size_t kMostBlockBytes = 15 << 20;
  std::vector<std::uint8_t> packed;
  while (!bytes.empty()) {
    const Bytes block = bytes.first(std::min(bytes.size(), kMostBlockBytes));
    const std::size_t held = packed.size();
    packed.resize(held + kFrameBytes + block.size() + block.size() / 64 + 256);
    const Room frame = std::span(packed).subspan(held);
    const std::size_t size = pack(codec, block, frame, frame.subspan(kFrameBytes));
    if (size == 0) throw Error(fmt::format("{} could not compress a record", codec));
    for (std::size_t i = 0; i < 3; ++i) {
      frame[3 + i] = static_cast<std::uint8_t>(size >> (8 * i));
      frame[6 + i] = static_cast<std::uint8_t>(block.size() >> (8 * i));
    }
    packed.resize(held + kFrameBytes + size);
    bytes = bytes.subspan(block.size());
  }
  return packed;
}

}  // namespace hitweave::lhcb
