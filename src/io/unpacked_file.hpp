#pragma once

#include <zlib.h>

#include <cstdint>
#include <vector>

#include "io/byte_reader.hpp"
#include "io/package.hpp"

namespace hitweave::io {

/// A file's bytes, unpacked if it is gzip or is named as xz or zstd. zlib's own gzread would take a corrupt member for
/// the end of the file.
class UnpackedFile {
 public:
  explicit UnpackedFile(ByteReader file);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  /// Less than `room` at the end only.
  std::size_t read(char* to, std::size_t room);

  [[nodiscard]] double share_read() const { return unpacker_ ? unpacker_->share_read() : file_.share_read(); }

 private:
  bool has_input();
  void inflate_some();
  [[noreturn]] void fail(std::string_view state, std::string_view cause) const;

  ByteReader file_;
  std::unique_ptr<Unpacker> unpacker_;
  std::vector<std::uint8_t> input_;
  z_stream stream_{};
  bool is_gzip_ = false;
  bool is_within_member_ = false;
};

}  // namespace hitweave::io
