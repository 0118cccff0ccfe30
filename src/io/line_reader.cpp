#include "io/line_reader.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cstring>

#include "hitweave/error.hpp"
#include "io/unpacked_file.hpp"

namespace hitweave::io {

/// The file's bytes, unpacked and as UTF-8.
class LineReader::Source {
 public:
  explicit Source(const std::filesystem::path& path) : name_(path.string()), file_(path) {
    pending_.resize(4);
    pending_.resize(file_.read(pending_.data(), pending_.size()));
    if (pending_.starts_with("\xEF\xBB\xBF")) pending_.erase(0, 3);
    if (pending_.starts_with("\xFF\xFE") || pending_.starts_with("\xFE\xFF"))
      from_utf16_.reset(iconv_open("UTF-8", "UTF-16"));
    for (const auto& [start, kind] : {std::pair{"root", "a ROOT file"},
                                      {"PK\x03\x04", "a zip archive or a spreadsheet"},
                                      {"\xFD"
                                       "7zX",
                                       "packed with xz"},
                                      {"\x28\xB5\x2F\xFD", "packed with zstd"},
                                      {"BZh9", "packed with bzip2"},
                                      {"PAR1", "a Parquet file"}}) {
      if (pending_ == start && (pending_ != "root" || path.extension() == ".root")) {
        throw InputError(fmt::format("{} is {}; save it as CSV, CSV in gzip, or HDF5", name_, kind));
      }
    }
  }

  /// Returns 0 at the end only.
  std::size_t read(char* to, std::size_t room) {
    if (from_utf16_) return read_utf16(to, room);
    const std::size_t held = pending_.copy(to, room);
    pending_.erase(0, held);
    return held + file_.read(to + held, room - held);
  }

  [[nodiscard]] double share_read() const { return file_.share_read(); }

 private:
  std::size_t read_utf16(char* to, std::size_t room) {
    const std::size_t held = pending_.size();
    pending_.resize(held + room / 2);
    pending_.resize(held + file_.read(pending_.data() + held, room / 2));
    char* from = pending_.data();
    std::size_t left = pending_.size();
    std::size_t room_left = room;
    iconv(from_utf16_.get(), &from, &left, &to, &room_left);
    if (left > 0 && room_left == room) throw InputError(fmt::format("{} starts as UTF-16 text but is broken", name_));
    pending_.erase(0, pending_.size() - left);
    return room - room_left;
  }

  std::string name_;
  UnpackedFile file_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::string pending_;
};

namespace {
constexpr std::size_t kReadBytes = 1 << 18;
}

LineReader::LineReader(const std::filesystem::path& path)
    : name_(path.string()), source_(std::make_unique<Source>(path)), buffer_(kReadBytes) {
  refill();
  const std::string_view start(buffer_.data(), end_);
  if (start.find('\n') == std::string_view::npos && start.find('\r') != std::string_view::npos) line_end_ = '\r';
}

LineReader::~LineReader() = default;

double LineReader::share_read() const { return source_->share_read(); }

void LineReader::check_length(std::size_t bytes) const {
  if (bytes <= kLongestLine) return;
  throw InputError(fmt::format("{}, line {}: the line is longer than {} bytes; is this a text file?", name_,
                               line_number_ + 1, kLongestLine));
}

bool LineReader::refill() {
  const std::size_t held = end_ - begin_;
  check_length(held);
  std::memmove(buffer_.data(), buffer_.data() + begin_, held);
  buffer_.resize(std::max(buffer_.size(), held + kReadBytes));
  begin_ = 0;
  end_ = held + source_->read(buffer_.data() + held, kReadBytes);
  return end_ > held;
}

bool LineReader::next(std::string_view& line) {
  const void* found = nullptr;
  while ((found = std::memchr(buffer_.data() + begin_, line_end_, end_ - begin_)) == nullptr && refill()) {
  }
  if (begin_ == end_) return false;
  const char* first = buffer_.data() + begin_;
  line = {first, found != nullptr ? static_cast<std::size_t>(static_cast<const char*>(found) - first) : end_ - begin_};
  check_length(line.size());
  begin_ = std::min(begin_ + line.size() + 1, end_);
  while (line.ends_with('\r')) line.remove_suffix(1);
  ++line_number_;
  return true;
}

}  // namespace hitweave::io
