#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hitweave::io {

/// The fields of one line, from left to right and up to a comment. A space as `separator` stands for any run of blanks.
class FieldCursor {
 public:
  FieldCursor(std::string_view line, char separator);

  [[nodiscard]] bool has_field() const { return has_field_; }

  /// The next field, unquoted and trimmed, until the next call. Nothing if the line ends inside quotes.
  std::optional<std::string_view> take_text();

  /// `read(first, last)` gives the end of the value that the rest of the line begins with, or null. The field is taken
  /// if that is all of it.
  template <class Read>
  bool take_bare(Read read) {
    const char* const stop = read(at_, end_);
    if (stop == nullptr || (stop != end_ && *stop != separator_)) return false;
    end_field(stop);
    return true;
  }

  /// Passes over the next field if it is a bare word or number.
  bool skip_bare() {
    return take_bare([](const char* first, const char* last) {
      const char* stop = first;
      while (stop != last && *stop >= '-' && *stop != ';' && *stop != '|') ++stop;
      return stop != first ? stop : nullptr;
    });
  }

 private:
  [[nodiscard]] bool separates(char letter) const {
    return letter == separator_ || (separator_ == ' ' && letter == '\t');
  }

  void end_field(const char* stop) {
    has_field_ = stop != end_;
    at_ = has_field_ ? stop + 1 : stop;
    if (separator_ == ' ') skip_blanks();
  }
  void skip_blanks();
  std::string_view take_unquoted();

  const char *at_, *end_;
  char separator_;
  bool has_field_ = true;
  std::string unquoted_;
};

/// All fields of a line, or those before a quote that it does not close.
std::vector<std::string> split_fields(std::string_view line, char separator);

/// Comments, and rows without any value.
bool is_filler(std::string_view line);

/// A field as a number, with the given decimal mark or, if that is 0, with either.
std::optional<double> to_number(std::string field, char decimal_mark);

/// Like "1,000" or "12.000", which is a thousand times more or less depending on the writer.
bool may_be_grouped(std::string_view field);

}  // namespace hitweave::io
