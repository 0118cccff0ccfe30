#include "io/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/toml.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

using Node = toml::node_view<const toml::node>;

/// The one list of the record's plain keys, in the order of the file: calls `field(section, key, value)` for each.
/// A map has a section to itself.
template <class Record, class Field>
void for_each_field(Record& record, Field field) {
  field("", "program_version", record.program_version);
  field("", "command", record.command);
  field("", "written_by", record.written_by);
  field("", "detector", record.detector);
  field("", "backend", record.backend);
  field("", "device", record.device);
  field("", "isa", record.isa);
  field("", "seed", record.seed);
  field("", "events", record.simulated_events);
  field("", "inputs", record.inputs);
  field("", "input_bytes", record.input_bytes);
  field("", "input_hashes", record.input_hashes);
  field("", "hit_order", record.hit_order);
  field("", "events", record.events);
  field("", "reaches_start", record.reaches_start);
  field("", "reaches_end", record.reaches_end);
  field("", "parts", record.parts);
  field("", "missing", record.missing);
  field("", "time_origins_ns", record.time_origins_ns);
  field("", "notices", record.notices);
  field("health", "verdict", record.verdict);
  field("health", "findings", record.findings);
  field("health.figures", "", record.figures);
  field("health.counts", "", record.health_counts);
  field("table_hashes", "", record.table_hashes);
  field("rows", "", record.rows);
}

std::string line_of(std::string_view key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, string_literal(value));
}

template <class T>
std::string line_of(std::string_view key, const std::optional<T>& value) {
  return value ? fmt::format("{} = {}\n", key, *value) : "";
}

template <class T>
std::string line_of(std::string_view key, const std::vector<T>& values) {
  return values.empty()
             ? ""
             : fmt::format("{} = [{}]\n", key, listed(values, [](const T& own) { return toml_literal(own); }));
}

template <class T>
std::string line_of(std::string_view /*key*/, const std::map<std::string, T>& values) {
  std::string lines;
  for (const auto& [key, value] : values) lines += fmt::format("{} = {}\n", string_literal(key), toml_literal(value));
  return lines;
}

void take(Node node, std::string& value) { value = node.value_or(std::string()); }

template <class T>
void take(Node node, std::optional<T>& value) {
  value = node.value_exact<T>();
}

template <class T>
void take(Node node, std::vector<T>& values) {
  for (std::size_t i = 0; node[i]; ++i) values.push_back(node[i].value_or(T()));
}

template <class T>
void take(Node node, std::map<std::string, T>& values) {
  if (!node.is_table()) return;
  for (const auto& [key, value] : *node.as_table()) values[std::string(key.str())] = value.value_or(T());
}

}  // namespace

std::optional<RunRecord> RunRecord::from_toml(std::string_view document, std::string_view origin) {
  const toml::table parsed = parse_toml(document, origin);
  const auto version = parsed["format_version"].value<std::int64_t>();
  if (!version) return std::nullopt;
  if (*version > kFormatVersion) {
    throw InputError(fmt::format("{} has format version {}, and this hitweave reads up to {}; use a newer one", origin,
                                 *version, kFormatVersion));
  }
  RunRecord record;
  for_each_field(record, [&](std::string_view section, std::string_view key, auto& value) {
    take(parsed.at_path(fmt::format("{}{}{}", section, section.empty() || key.empty() ? "" : ".", key)), value);
  });
  if (record.written_by.empty()) record.written_by = record.parts.empty() ? record.command : "merge";
  record.input_bytes.resize(record.inputs.size());
  if (const toml::table* settings = parsed["settings"].as_table()) {
    for_each_toml_value(*settings, origin, [&](const std::string& key, const Setting::Value& value) {
      record.settings.emplace_back(key, value);
    });
  }
  if (const toml::table* tables = parsed["tables"].as_table()) {
    for (const auto& [name, columns] : *tables) {
      std::map<std::string, std::string> type_names;
      take(Node(columns), type_names);
      auto& types = record.tables[std::string(name.str())];
      for (const auto& [column, type_name] : type_names) {
        for (auto code = 0; code <= static_cast<int>(Type::text); ++code) {
          if (type_name == name_of(static_cast<Type>(code))) types.emplace_back(column, static_cast<Type>(code));
        }
      }
    }
  }
  return record;
}

std::string RunRecord::to_toml() const {
  std::string text = fmt::format("format_version = {}\n", kFormatVersion);
  std::string_view open_section;
  for_each_field(*this, [&](std::string_view section, std::string_view key, const auto& value) {
    const std::string lines = line_of(key, value);
    if (!lines.empty() && section != open_section) text += fmt::format("\n[{}]\n", open_section = section);
    text += lines;
  });
  if (!settings.empty()) text += "\n[settings]\n";
  auto sorted = settings;
  std::ranges::sort(sorted);
  for (const auto& [key, value] : sorted) {
    const bool is_bare = key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
    text += fmt::format("{} = {}\n", is_bare ? key : string_literal(key), toml_literal(value));
  }
  for (const auto& [name, columns] : tables) {
    text += fmt::format("\n[tables.{}]\n", string_literal(name));
    for (const auto& [column, type] : columns)
      text += fmt::format("{} = \"{}\"\n", string_literal(column), name_of(type));
  }
  return text;
}

std::map<std::string, Type> RunRecord::column_types(const std::string& table) const {
  const auto found = tables.find(table);
  return found == tables.end() ? std::map<std::string, Type>()
                               : std::map<std::string, Type>(found->second.begin(), found->second.end());
}

void RunRecord::set_health(const HealthMonitor& monitor) {
  const Health judged = monitor.health();
  verdict = name_of(judged.verdict);
  findings = judged.findings;
  figures = judged.figures;
  health_counts = monitor.counts();
}

Health RunRecord::health() const {
  const Verdict judged = verdict == name_of(Verdict::healthy)
                             ? Verdict::healthy
                             : (findings.empty() ? Verdict::unjudged : Verdict::unhealthy);
  return {judged, figures, findings};
}

}  // namespace hitweave::io
