#include "io/csv_fields.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace hitweave::io {

FieldCursor::FieldCursor(std::string_view line, char separator)
    : at_(line.data()), end_(line.data() + line.size()), separator_(separator) {
  if (separator_ == ' ' && !line.starts_with('#')) skip_blanks();
}

void FieldCursor::skip_blanks() {
  while (at_ != end_ && separates(*at_)) ++at_;
  has_field_ = at_ != end_ && *at_ != '#';
}

std::string_view FieldCursor::take_unquoted() {
  const char* const first = at_;
  const char* stop = first;
  const auto text = [&] { return trimmed({first, static_cast<std::size_t>(stop - first)}); };
  for (; stop != end_ && !separates(*stop); ++stop) {
    // Only after a number is this a comment, as text may have a # of its own.
    if (*stop != '#' || stop == first || (stop[-1] != ' ' && stop[-1] != '\t') || !hitweave::to_number(text()))
      continue;
    end_field(end_);
    return text();
  }
  end_field(stop);
  return text();
}

std::optional<std::string_view> FieldCursor::take_text() {
  const char* quote =
      std::find_if(at_, end_, [&](char letter) { return letter != ' ' && (letter != '\t' || separates(letter)); });
  if (quote == end_ || *quote != '"') return take_unquoted();
  unquoted_.clear();
  for (bool is_doubled = true; is_doubled; quote = at_) {
    const char* const closing = std::find(quote + 1, end_, '"');
    if (closing == end_) return std::nullopt;
    at_ = closing + 1;
    is_doubled = at_ != end_ && *at_ == '"';
    unquoted_.append(quote + 1, is_doubled ? at_ : closing);
  }
  return unquoted_.append(take_unquoted());
}

std::vector<std::string> split_fields(std::string_view line, char separator) {
  std::vector<std::string> fields;
  for (FieldCursor cursor(line, separator); cursor.has_field();) {
    const std::optional<std::string_view> field = cursor.take_text();
    fields.emplace_back(field.value_or(""));
    if (!field) break;
  }
  return fields;
}

bool is_filler(std::string_view line) {
  if (!line.empty() && line.front() >= '0' && line.front() <= '9') return false;
  const std::size_t first = line.find_first_not_of(" \t\r\x1A");
  for (const std::string_view error_cell : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error_cell)) return false;
  }
  return first == std::string_view::npos || line[first] == '#' ||
         line.find_first_not_of(" \t,;|\"") == std::string_view::npos;
}

std::optional<double> to_number(std::string field, char decimal_mark) {
  for (const auto& [typeset, plain] :
       {std::pair<std::string_view, std::string_view>{"\xE2\x88\x92", "-"}, {"\xC2\xA0", " "}}) {
    for (auto at = field.find(typeset); at != std::string::npos; at = field.find(typeset))
      field.replace(at, typeset.size(), plain);
  }
  if (decimal_mark == ',' && may_be_grouped(trimmed(field)) && field.find('.') != std::string::npos)
    return std::nullopt;
  if (decimal_mark != '.') std::replace(field.begin(), field.end(), ',', '.');
  return hitweave::to_number(trimmed(field));
}

bool may_be_grouped(std::string_view field) {
  if (field.starts_with('-')) field.remove_prefix(1);
  const std::size_t mark = field.find_first_not_of("0123456789");
  return mark >= 1 && mark <= 3 && field.size() == mark + 4 && field[0] != '0' &&
         (field[mark] == '.' || field[mark] == ',') &&
         field.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

}  // namespace hitweave::io
