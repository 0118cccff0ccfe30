#include "io/csv_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {

bool marks_absence(std::string_view field) {
  const std::string word = lower_case(field);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "<na>" || word == "null" ||
         word == "none";
}

std::optional<std::int64_t> to_integer(std::string_view field) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return error == std::errc{} && end == field.data() + field.size() ? std::optional(value) : std::nullopt;
}

bool has_lost_digits(std::string_view number) {
  const std::size_t mark = number.find_first_of("eE");
  if (mark == std::string_view::npos) return false;
  const double exponent = hitweave::to_number(trimmed(number.substr(mark + 1))).value_or(0);
  const std::size_t point = number.find_first_of(".,");
  const std::size_t decimals = point < mark ? mark - point - 1 : 0;
  // R writes 100000 as 1e+05, which is exact. Spreadsheets round from 1E+11 on.
  const bool is_shorthand = decimals <= 1 && exponent < 11;
  return exponent > static_cast<double>(decimals) && !is_shorthand;
}

FirstRows::FirstRows(const std::vector<std::string>& lines, const Dialect& dialect) : dialect_(dialect) {
  for (std::size_t line = dialect.first_data_line; line < lines.size(); ++line) {
    if (is_filler(lines[line])) continue;
    rows_.emplace_back(split_fields(lines[line], dialect.separator)).resize(dialect.n_fields);
  }
}

Type FirstRows::type_at(std::size_t field) const {
  constexpr double kHuge = 0x1p49;
  std::size_t numbers = 0;
  std::size_t huge = 0;
  for (const std::vector<std::string>& row : rows_) {
    const std::optional<double> number = to_number(row[field], dialect_.decimal_mark);
    numbers += number ? 1 : 0;
    huge += number && std::abs(*number) > kHuge && to_integer(row[field]) ? 1 : 0;
  }
  return 2 * numbers < rows_.size() ? Type::text : (2 * huge > rows_.size() ? Type::int64 : Type::float64);
}

std::vector<FileColumn> FirstRows::columns() const {
  std::vector<FileColumn> found(dialect_.names.size());
  for (std::size_t field = 0; field < found.size(); ++field) found[field] = {dialect_.names[field], type_at(field)};
  return found;
}

std::size_t FirstRows::changes_at(std::size_t field) const {
  std::size_t changes = 0;
  for (std::size_t row = 1; row < rows_.size(); ++row) changes += rows_[row][field] != rows_[row - 1][field] ? 1 : 0;
  return changes;
}

void FirstRows::refuse_doubtful_positions(const std::vector<Binding>& bindings, std::string_view origin) const {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{} has no header, so its columns would be taken as {}; but {}", origin,
                                 listed(bindings, [](const Binding& own) { return own.spec.name; }), cause));
  };
  const auto is_selector = [](const Binding& own) { return own.spec.role == ColumnSpec::Role::selector; };
  if (std::ranges::any_of(bindings, is_selector) && bindings.size() < dialect_.n_fields &&
      type_at(bindings.size()) != Type::text)
    refuse("its rows have more numbers than that. Give each channel a line of its own, or add a header");

  // An event has several hits, each in a channel of its own.
  constexpr std::size_t kTellingRows = 4;
  if (bindings.size() < 2 || rows_.size() < kTellingRows) return;
  if (bindings[0].spec.name == "event" && changes_at(0) > 2 * changes_at(1) && 2 * changes_at(0) > rows_.size())
    refuse("the first changes more often than the second, which event numbers do not. Add a header");
}

}  // namespace hitweave::io
