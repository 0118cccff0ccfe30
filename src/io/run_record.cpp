#include "io/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/toml.hpp"
#include "core/visit.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

using Node = toml::node_view<const toml::node>;

/// The one list of the record's plain keys: calls `field(section, key, value)` for each.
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
  field("", "stream", record.is_stream);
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

/// The table at a dotted path, which is made if need be.
toml::table& section_of(toml::table& root, std::string_view path) {
  if (path.empty()) return root;
  const std::size_t dot = std::min(path.find('.'), path.size());
  toml::table* inner = root.emplace<toml::table>(path.substr(0, dot)).first->second.as_table();
  return inner != nullptr ? section_of(*inner, path.substr(std::min(dot + 1, path.size()))) : root;
}

void put(toml::table& root, std::string_view section, std::string_view key, const std::string& value) {
  if (!value.empty()) section_of(root, section).insert(key, value);
}

template <class T>
void put(toml::table& root, std::string_view section, std::string_view key, const std::optional<T>& value) {
  if (value) section_of(root, section).insert(key, *value);
}

template <class T>
void put(toml::table& root, std::string_view section, std::string_view key, const std::vector<T>& values) {
  toml::array list;
  list.insert(list.cend(), values.begin(), values.end());
  if (!list.empty()) section_of(root, section).insert(key, std::move(list));
}

template <class T>
void put(toml::table& root, std::string_view section, std::string_view /*key*/,
         const std::map<std::string, T>& values) {
  for (const auto& [key, value] : values) section_of(root, section).insert(key, value);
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
        if (type_name == name_of(type_named(type_name))) types.emplace_back(column, type_named(type_name));
      }
    }
  }
  return record;
}

void RunRecord::count(const Table& more) {
  if (const auto [columns, is_new] = tables.try_emplace(more.name); is_new) {
    for (const Column& column : more.columns) columns->second.emplace_back(column.name(), column.type());
  }
  rows[more.name] += static_cast<std::int64_t>(more.rows());
}

std::string RunRecord::to_toml() const {
  toml::table root{{"format_version", kFormatVersion}};
  for_each_field(*this, [&](std::string_view section, std::string_view key, const auto& value) {
    put(root, section, key, value);
  });
  for (const auto& setting : settings) {
    const std::string path = "settings." + setting.first;
    const std::size_t dot = path.rfind('.');
    std::visit([&](const auto& own) { section_of(root, path.substr(0, dot)).insert(path.substr(dot + 1), own); },
               setting.second);
  }
  for (const auto& [name, columns] : tables) {
    toml::table types;
    for (const auto& [column, type] : columns) types.insert(column, name_of(type));
    section_of(root, "tables").insert(name, std::move(types));
  }
  return toml_text(root) + "\n";
}

std::set<std::string> RunRecord::table_names() const {
  std::set<std::string> names;
  for (const auto& [name, columns] : tables) names.insert(name);
  return names;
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
