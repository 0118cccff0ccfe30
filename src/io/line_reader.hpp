#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hitweave::io {

/// The lines of a text file, gzip or not, in UTF-8 or with a UTF-16 byte-order mark.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 1 << 20;

  explicit LineReader(const std::filesystem::path& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// The line is without its end, and valid until the next call.
  bool next(std::string_view& line);

  /// Of the last line, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  [[nodiscard]] double share_read() const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  class Source;
  void check_length(std::size_t bytes) const;
  bool refill();

  std::string name_;
  std::unique_ptr<Source> source_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t line_number_ = 0;
  char line_end_ = '\n';
};

}  // namespace hitweave::io
