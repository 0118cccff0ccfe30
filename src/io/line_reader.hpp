#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/unpacked_file.hpp"

namespace hitweave::io {

/// The lines of a text file, packed or not, in UTF-8 or with a UTF-16 byte-order mark. The latter is read whole.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 1 << 20;

  explicit LineReader(ByteReader file);

  /// The line is without its end, and valid until the next call.
  bool next(std::string_view& line);

  /// Of the last line, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  [[nodiscard]] double share_read() const { return file_.share_read(); }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void convert_from_utf16();
  void check_length(std::size_t bytes) const;
  bool refill();

  std::string name_;
  UnpackedFile file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t line_number_ = 0;
  char line_end_ = '\n';
};

}  // namespace hitweave::io
