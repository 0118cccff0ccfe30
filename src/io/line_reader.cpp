#include "io/line_reader.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "hitweave/error.hpp"

namespace hitweave::io {

/// The file's bytes, unpacked and as UTF-8.
class LineReader::Source {
 public:
  explicit Source(const std::filesystem::path& path)
      : name_(path.string()), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw InputError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
    gzbuffer(file_.get(), 1 << 17);
    std::error_code not_regular;
    const auto size = std::filesystem::file_size(path, not_regular);
    size_ = not_regular ? 0 : static_cast<double>(size);

    pending_.resize(4);
    pending_.resize(unpack(pending_.data(), pending_.size()));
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
    return held + unpack(to + held, room - held);
  }

  [[nodiscard]] double share_read() const { return size_ > 0 ? static_cast<double>(gzoffset(file_.get())) / size_ : 0; }

 private:
  std::size_t unpack(char* to, std::size_t room) {
    const int bytes = gzread(file_.get(), to, static_cast<unsigned>(room));
    int code = Z_OK;
    const std::string_view message = gzerror(file_.get(), &code);
    if (code == Z_OK) return static_cast<std::size_t>(bytes);
    if (code == Z_ERRNO) throw InputError(fmt::format("cannot read {}", message));
    throw InputError(fmt::format("{}, near byte {}: the gzip data is {} ({})", name_, gzoffset(file_.get()),
                                 code == Z_BUF_ERROR ? "truncated" : "corrupt",
                                 message.substr(message.rfind(": ") + 2)));
  }

  std::size_t read_utf16(char* to, std::size_t room) {
    const std::size_t held = pending_.size();
    pending_.resize(held + room / 2);
    pending_.resize(held + unpack(pending_.data() + held, room / 2));
    char* from = pending_.data();
    std::size_t left = pending_.size();
    std::size_t room_left = room;
    iconv(from_utf16_.get(), &from, &left, &to, &room_left);
    if (left > 0 && room_left == room) throw InputError(fmt::format("{} starts as UTF-16 text but is broken", name_));
    pending_.erase(0, pending_.size() - left);
    return room - room_left;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<void, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::string pending_;
  double size_ = 0;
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
