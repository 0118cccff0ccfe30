#include "io/line_reader.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/stop.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {

namespace {
constexpr std::size_t kReadBytes = 1 << 18;
}

LineReader::LineReader(ByteReader file) : name_(file.path().string()), file_(std::move(file)), buffer_(kReadBytes) {
  refill();
  const auto start = [&] { return std::string_view(buffer_.data(), std::min(end_, kReadBytes)); };
  if (start().starts_with("\xFF\xFE") || start().starts_with("\xFE\xFF")) convert_from_utf16();
  if (start().starts_with("\xEF\xBB\xBF")) begin_ = 3;
  if (start().find('\n') == std::string_view::npos && start().find('\r') != std::string_view::npos) line_end_ = '\r';
}

void LineReader::convert_from_utf16() {
  for (std::size_t more = 1; more > 0; end_ += more) {
    stop_if_asked();
    buffer_.resize(end_ + kReadBytes);
    more = file_.read(buffer_.data() + end_, kReadBytes);
  }
  std::vector<char> text(end_ / 2 * 3);
  char* from = buffer_.data();
  char* to = text.data();
  std::size_t room = text.size();
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  iconv(converter.get(), &from, &end_, &to, &room);
  if (end_ > 0) throw InputError(fmt::format("{} starts as UTF-16 text but is broken", name_));
  end_ = text.size() - room;
  buffer_ = std::move(text);
}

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
  end_ = held + file_.read(buffer_.data() + held, kReadBytes);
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
