#pragma once

// ROOT's compressed blocks, as MDF records hold them: a frame of 9 bytes, and a zlib, xz or LZ4 stream.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hitweave::lhcb {

/// Appends the contents of the blocks. A broken one is an `InputError` that names the cause, but not the place.
void unpack_frames(std::span<const std::uint8_t> packed, std::vector<std::uint8_t>& bytes);

/// The size that the blocks declare for their contents.
std::size_t unpacked_size(std::span<const std::uint8_t> packed);

/// `codec` is zlib, xz or lz4.
std::vector<std::uint8_t> pack_frames(std::span<const std::uint8_t> bytes, std::string_view codec);

}  // namespace hitweave::lhcb
