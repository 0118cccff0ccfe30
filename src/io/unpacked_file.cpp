#include "io/unpacked_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "hitweave/error.hpp"

namespace hitweave::io {

UnpackedFile::UnpackedFile(ByteReader file) : file_(std::move(file)) {
  if (const Path ending = file_.path().extension(); ending == ".xz" || ending == ".zst")
    unpacker_ = package_for(file_.path(), "packed with xz or zstd").unpack(file_.path());
  constexpr int kGzipWindow = MAX_WBITS + 16;
  is_gzip_ = !unpacker_ && has_input() && input_.size() >= 2 && input_[0] == 0x1F && input_[1] == 0x8B;
  if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
}

UnpackedFile::~UnpackedFile() { inflateEnd(&stream_); }

bool UnpackedFile::has_input() {
  if (stream_.avail_in > 0) return true;
  input_.clear();
  stream_.avail_in = static_cast<uInt>(file_.read(input_, 1 << 16));
  stream_.next_in = input_.data();
  return stream_.avail_in > 0;
}

void UnpackedFile::fail(std::string_view state, std::string_view cause) const {
  throw InputError(fmt::format("{}, near byte {}: the gzip data is {} ({})", file_.path().string(),
                               file_.offset() - stream_.avail_in, state, cause));
}

void UnpackedFile::inflate_some() {
  // Tapes pad a file with zeros, which gzip accepts too.
  if (!is_within_member_ && *stream_.next_in == 0) {
    ++stream_.next_in;
    --stream_.avail_in;
    return;
  }
  const int code = inflate(&stream_, Z_NO_FLUSH);
  if (code != Z_OK && code != Z_STREAM_END) fail("corrupt", stream_.msg != nullptr ? stream_.msg : zError(code));
  is_within_member_ = code == Z_OK;
  if (!is_within_member_) inflateReset(&stream_);
}

std::size_t UnpackedFile::read(char* to, std::size_t room) {
  if (unpacker_) return unpacker_->read(to, room);
  stream_.next_out = reinterpret_cast<Bytef*>(to);
  stream_.avail_out = static_cast<uInt>(room);
  while (stream_.avail_out > 0 && has_input()) {
    if (is_gzip_) {
      inflate_some();
      continue;
    }
    const uInt bytes = std::min(stream_.avail_in, stream_.avail_out);
    stream_.next_out = std::copy_n(stream_.next_in, bytes, stream_.next_out);
    stream_.next_in += bytes;
    stream_.avail_in -= bytes;
    stream_.avail_out -= bytes;
  }
  if (stream_.avail_out > 0 && is_within_member_) fail("truncated", "unexpected end of file");
  return room - stream_.avail_out;
}

}  // namespace hitweave::io
