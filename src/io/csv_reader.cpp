#include "io/csv_reader.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/columns.hpp"
#include "io/csv_columns.hpp"
#include "io/csv_dialect.hpp"
#include "io/event_reader.hpp"
#include "io/line_reader.hpp"

namespace hitweave::io {
namespace {

class CsvReader : public TableReader {
 public:
  CsvReader(ByteReader file, std::span<const Schema> schemas) : lines_(std::move(file)) {
    read_head();
    for (const Schema& schema : schemas) {
      dialect_ = detect_dialect(head_, schema, lines_.name());
      if (fits(dialect_.names, schema)) break;
    }
    next_in_head_ = dialect_.first_data_line;
    if (dialect_.n_fields == 0)
      throw InputError(fmt::format("{} is empty: it has no header and no rows", lines_.name()));
    if (dialect_.n_fields > kMostColumns)
      throw InputError(
          fmt::format("{} has {} columns; the limit is {}", lines_.name(), dialect_.n_fields, kMostColumns));
    if (dialect_.names.empty()) name_by_position(schemas);
    if (schemas.front().empty()) return;
    const FirstRows rows(head_, dialect_);
    bind(bind_all_columns(rows.columns(), schemas, where_line(dialect_.header_line + 1)));
    if (!has_header_) rows.refuse_doubtful_positions(bindings_, lines_.name());
  }

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

  /// Reads every column, with these types. Unnamed ones, such as an index, are called by their position.
  void bind_all(const std::function<Type(const std::string&)>& type_of_column) {
    std::vector<Binding> bindings;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < dialect_.names.size(); ++i) {
      const std::string name = dialect_.names[i].empty() ? fmt::format("column_{}", i + 1) : dialect_.names[i];
      if (!seen.insert(name).second)
        fail(dialect_.header_line + 1, fmt::format("column {} is there twice", shown(name)));
      bindings.push_back({{name, type_of_column(name)}, i});
    }
    bind(std::move(bindings));
  }

  std::size_t read(Table& table, std::size_t max_rows) override {
    table.resize(max_rows);
    line_of_row_.clear();
    for (std::string_view line; line_of_row_.size() < max_rows && next_line(line);) {
      const std::size_t first_line = line_number_;
      const std::size_t row = line_of_row_.size();
      if (read_row(line, table, row)) line_of_row_.push_back(first_line);
    }
    table.resize(line_of_row_.size());
    return line_of_row_.size();
  }

  [[nodiscard]] std::string where(std::size_t row) const override { return where_line(line_of_row_.at(row)); }
  [[nodiscard]] double share_read() const override { return lines_.share_read(); }

 private:
  static constexpr std::size_t kUnused = ~std::size_t{0};

  [[nodiscard]] std::string where_line(std::size_t line) const {
    return fmt::format("{}, line {}", lines_.name(), line);
  }
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", where_line(line), cause));
  }

  /// The first lines, which tell the dialect.
  void read_head() {
    constexpr std::size_t kRowsToInspect = 200;
    constexpr std::size_t kMostLines = 20000;
    std::size_t rows = 0;
    std::size_t bytes = 0;
    for (std::string_view line; rows < kRowsToInspect && head_.size() < kMostLines &&
                                bytes < 2 * LineReader::kLongestLine && lines_.next(line);) {
      if (line.find('\0') != std::string_view::npos)
        fail(lines_.line_number(),
             "this is not a text file. HDF5, ROOT, Parquet and Arrow cannot come through a pipe, and xz and zstd need "
             "their ending");
      head_.emplace_back(line);
      rows += is_filler(line) ? 0 : 1;
      bytes += line.size();
    }
  }

  [[nodiscard]] bool fits(const std::vector<std::string>& names, const Schema& schema) const {
    return missing_column(bind_columns(names, schema, lines_.name()), schema).empty();
  }

  void name_by_position(std::span<const Schema> schemas) {
    has_header_ = false;
    const auto names_columns = [&](const Schema& schema) {
      dialect_.names.clear();
      for (const ColumnSpec& spec : schema) {
        const bool second_choice = spec.need == ColumnSpec::Need::alternative && &spec != schema.data() &&
                                   (&spec - 1)->need == ColumnSpec::Need::alternative;
        if (second_choice || spec.need == ColumnSpec::Need::incidental) continue;
        if (dialect_.names.size() < dialect_.n_fields) dialect_.names.push_back(spec.name);
      }
      return !schema.empty() && fits(dialect_.names, schema);
    };
    if (std::none_of(schemas.begin(), schemas.end(), names_columns)) {
      throw InputError(
          fmt::format("{} needs a header line that names its {} columns", lines_.name(), dialect_.n_fields));
    }
    notices_.push_back(
        fmt::format("{} has no header; taking its columns as {}", lines_.name(), listed(dialect_.names)));
    dialect_.names.resize(dialect_.n_fields);
  }

  void bind(std::vector<Binding> bindings) {
    bindings_ = std::move(bindings);
    shape_ = shape_of(bindings_);
    column_of_field_.assign(dialect_.n_fields, kUnused);
    for (std::size_t i = 0; i < bindings_.size(); ++i) column_of_field_[bindings_[i].source] = i;
  }

  bool next_line(std::string_view& line) {
    if (next_in_head_ < head_.size()) {
      line = head_[next_in_head_++];
      line_number_ = next_in_head_;
      return true;
    }
    const bool more = lines_.next(line);
    line_number_ = lines_.line_number();
    return more;
  }

  /// False for a line that is no row.
  bool read_row(std::string_view line, Table& table, std::size_t row) {
    if (is_filler(line) || (has_header_ && line == head_[dialect_.header_line])) return false;
    constexpr std::size_t kMostLinesInField = 100;
    const std::size_t first_line = line_number_;
    for (std::string whole; !read_fields(line, table, row, first_line); line = whole) {
      whole = std::string(line);
      if (line_number_ - first_line == kMostLinesInField || whole.size() > LineReader::kLongestLine || !next_line(line))
        fail(first_line, "a quote is never closed");
      whole.append("\n").append(line);
    }
    return true;
  }

  /// False if the line ends inside quotes.
  bool read_fields(std::string_view line, Table& table, std::size_t row, std::size_t line_number) const {
    std::string fault;
    std::size_t n_fields = 0;
    FieldCursor cursor(line, dialect_.separator);
    for (std::size_t field = 0; cursor.has_field(); ++field) {
      const std::size_t index = field < dialect_.n_fields ? column_of_field_[field] : kUnused;
      if (index == kUnused ? cursor.skip_bare() : take_number(cursor, bindings_[index], table.columns[index], row)) {
        n_fields = field + 1;
        continue;
      }
      const std::optional<std::string_view> text = cursor.take_text();
      if (!text) return false;
      if (field < dialect_.n_fields || !text->empty()) n_fields = field + 1;
      if (index == kUnused || !fault.empty()) continue;
      if (const char* cause = store_field(bindings_[index], table.columns[index], row, std::string(*text)))
        fault = fmt::format("{} is {}, {}", bindings_[index].spec.name, shown(*text), cause);
    }
    if (n_fields != dialect_.n_fields)
      fault = fmt::format("the row has {} fields where {} are expected: {}", n_fields, dialect_.n_fields, shown(line));
    if (!fault.empty()) fail(line_number, fault);
    return true;
  }

  /// Nearly every field is a bare number, whose end is found by parsing it.
  bool take_number(FieldCursor& cursor, const Binding& binding, Column& column, std::size_t row) const {
    return column.type() != Type::text && cursor.take_bare([&](const char* first, const char* last) -> const char* {
      if (is_integer(column.type())) {
        std::int64_t value = 0;
        const auto parsed = std::from_chars(first, last, value);
        return parsed.ec == std::errc{} && store_number(binding, column, row, value) ? parsed.ptr : nullptr;
      }
      const char mark = dialect_.decimal_mark == ',' && dialect_.separator != ',' ? ',' : '.';
      double value = 0;
      const auto parsed = fast_float::from_chars_advanced(
          first, last, value, fast_float::parse_options(fast_float::chars_format::general, mark));
      return parsed.ec == std::errc{} && store_number(binding, column, row, value) ? parsed.ptr : nullptr;
    });
  }

  /// Returns what is wrong with the field, or null.
  const char* store_field(const Binding& binding, Column& column, std::size_t row, const std::string& field) const {
    if (column.type() == Type::text) {
      column.values<std::string>()[row] = field;
      return nullptr;
    }
    const bool whole = is_integer(column.type());
    if (const auto integer = whole ? to_integer(trimmed(field)) : std::nullopt) {
      return store_number(binding, column, row, *integer) ? nullptr : "which is out of range";
    }
    if (whole && may_be_grouped(field) && field.find(dialect_.decimal_mark) == std::string::npos) {
      return "which is ambiguous; save the file without thousands separators";
    }
    const std::optional<double> number =
        marks_absence(field) ? std::optional(std::nan("")) : to_number(field, dialect_.decimal_mark);
    if (!number) return "which is not a number";
    if (binding.spec.role == ColumnSpec::Role::identifier && has_lost_digits(field))
      return "which has lost its last digits; save the column as plain whole numbers";
    return store_number(binding, column, row, *number) ? nullptr : why_unfit(binding, *number);
  }

  LineReader lines_;
  std::vector<std::string> head_;
  std::size_t next_in_head_ = 0;
  std::size_t line_number_ = 0;
  Dialect dialect_;
  bool has_header_ = true;
  std::vector<Binding> bindings_;
  std::vector<std::size_t> column_of_field_;
  std::vector<std::size_t> line_of_row_;
};

std::map<std::string, Type> infer_types(const Path& path) {
  const Schema every_column;
  if (!std::filesystem::is_regular_file(path))
    throw InputError(path.string() + " is a pipe, but has to be read twice to find its columns' types; save it first");
  CsvReader reader(ByteReader(path), {&every_column, 1});
  reader.bind_all([](const std::string& /*name*/) { return Type::text; });
  Table piece = reader.shape();
  std::map<std::string, Type> types;
  for (const Column& column : piece.columns) types[column.name()] = Type::int64;
  while (reader.read(piece, 1 << 12) > 0) {
    stop_if_asked();
    for (const Column& column : piece.columns) {
      Type& type = types[column.name()];
      const bool is_key = !bind_columns({column.name()}, {event_column(), run_column()}, "").empty();
      for (const std::string& field : column.values<std::string>()) {
        if (type == Type::text || to_integer(field)) continue;
        type = marks_absence(field) || to_number(field, reader.dialect().decimal_mark) ? Type::float64 : Type::text;
        // The column stays text, because as a number the value would no longer show that it was rounded.
        if (is_key && has_lost_digits(field)) type = Type::text;
      }
    }
  }
  return types;
}

}  // namespace

std::unique_ptr<TableReader> open_csv(ByteReader file, std::span<const Schema> schemas,
                                      const std::map<std::string, Type>& known_types) {
  const Path path = file.path();
  auto reader = std::make_unique<CsvReader>(std::move(file), schemas);
  if (!schemas.front().empty()) return reader;
  std::map<std::string, Type> types = known_types;
  reader->bind_all([&](const std::string& name) {
    if (!types.contains(name)) types.merge(infer_types(path));
    return types.at(name);
  });
  return reader;
}

bool has_csv_ending(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.ends_with(".csv") || name.ends_with(".csv.gz");
}

}  // namespace hitweave::io
