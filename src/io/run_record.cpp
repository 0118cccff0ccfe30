#include "io/run_record.hpp"

#include <fmt/format.h>

#include <sstream>

#include "core/text.hpp"
#include "core/toml.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {

bool is_run_record(std::string_view document, std::string_view origin) {
  const auto version = parse_toml(document, origin)["format_version"].value<std::int64_t>();
  if (version > kFormatVersion) {
    throw InputError(fmt::format("{} has format version {}, and this hitweave reads up to {}; use a newer one", origin,
                                 *version, kFormatVersion));
  }
  return version.has_value();
}

std::string record_header() {
  return fmt::format("format_version = {}\nprogram_version = \"{}\"\n", kFormatVersion, HITWEAVE_VERSION);
}

std::string with_tables(std::string_view record, const std::vector<Table>& shapes) {
  std::string text(record.substr(0, record.find("\n[tables.")));
  for (const Table& table : shapes) {
    text += fmt::format("\n[tables.{}]\n", string_literal(table.name));
    for (const Column& column : table.columns) {
      text += fmt::format("{} = \"{}\"\n", string_literal(column.name()), name_of(column.type()));
    }
  }
  return text;
}

std::vector<std::string> recorded_tables(std::string_view record) {
  const toml::table document = parse_toml(record, kRunRecordName);
  std::vector<std::string> names;
  if (const toml::table* tables = document["tables"].as_table()) {
    for (const auto& [name, columns] : *tables) names.emplace_back(name.str());
  }
  return names;
}

std::map<std::string, Type> column_types(std::string_view record, std::string_view table) {
  const toml::table document = parse_toml(record, kRunRecordName);
  std::map<std::string, Type> types;
  if (const toml::table* columns = document["tables"][table].as_table()) {
    for (const auto& [name, node] : *columns) {
      for (auto code = 0; code <= static_cast<int>(Type::text); ++code) {
        const auto type = static_cast<Type>(code);
        if (node.value<std::string_view>() == name_of(type)) types.emplace(name.str(), type);
      }
    }
  }
  return types;
}

std::string recorded_detector(std::string_view record) {
  return parse_toml(record, kRunRecordName)["detector"].value_or(std::string());
}

std::string recorded_input(std::string_view record) {
  return parse_toml(record, kRunRecordName)["inputs"][0].value_or(std::string());
}

std::string recorded_settings(std::string_view record) {
  const toml::table document = parse_toml(record, kRunRecordName);
  std::ostringstream text;
  if (const toml::table* settings = document["settings"].as_table()) text << *settings;
  return text.str();
}

}  // namespace hitweave::io
