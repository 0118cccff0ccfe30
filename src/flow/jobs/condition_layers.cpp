#include "flow/jobs/condition_layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/conditions.hpp"
#include "core/text.hpp"
#include "core/toml.hpp"
#include "detectors/registry.hpp"
#include "io/hashes.hpp"
#include "io/hdf5_reader.hpp"
#include "io/root_files.hpp"

namespace hitweave::flow {
namespace {

namespace fs = std::filesystem;

bool is_carried(const Detector& detector, const std::string& key) {
  const RunCondition& condition = detector.condition;
  return std::ranges::any_of(std::array{&condition.sources, &condition.modifiers, &condition.companions},
                             [&](const auto* keys) { return std::ranges::count(*keys, key) > 0; });
}

/// A setting that only stands for others, as the beam does, is left out, and a table counts instead of its file's name.
bool come_to_the_same(const ConditionLayers& a, const ConditionLayers& b) {
  return a.expected_hashes() == b.expected_hashes() &&
         std::ranges::equal(
             a.given().settings.all(), b.given().settings.all(), [&](const Setting& own, const Setting& other) {
               return own.value == other.value || !own.replaces.empty() || a.expected_hashes().contains(own.key);
             });
}

}  // namespace

ConditionLayers::ConditionLayers(const Detector& detector)
    : detector_(&detector), given_{default_settings(detector, true), {}} {}

void ConditionLayers::forget_table(const std::string& key) {
  given_.tables.erase(key);
  expected_hashes_.erase(key);
  const auto& also_holds = detector_->formats.also_holds;
  if (const auto other = also_holds.find(key); other != also_holds.end() && given_.settings.text(other->second).empty())
    expected_hashes_.erase(other->second);
  for (const std::string& replaced : given_.settings.at(key).replaces) forget_table(replaced);
}

void ConditionLayers::set(const std::string& key, const Setting::Value& value) {
  given_.settings.set(key, value);
  forget_table(key);
}

void ConditionLayers::assign(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError(fmt::format("--set takes KEY=VALUE, not {}", shown(assignment)));
  const std::string key(trimmed(assignment.substr(0, equals)));
  given_.settings.parse(key, assignment.substr(equals + 1));
  forget_table(key);
}

void ConditionLayers::set_table(const std::string& key, Table table) {
  set(key, std::string());
  given_.tables[key] = std::move(table);
}

/// A file that a settings file names lies beside it.
void ConditionLayers::set_from_file(const std::string& key, const Setting::Value& value, const io::Path& origin) {
  set(key, value);
  if (!detector_->files.contains(key) || given_.settings.text(key).empty()) return;
  set(key, ((fs::is_directory(origin) ? origin : origin.parent_path()) / given_.settings.text(key)).string());
}

void ConditionLayers::apply(const io::RunRecord& record, std::string_view origin) {
  if (!record.detector.empty() && record.detector != detector_->name)
    throw InputError(fmt::format("{} has the settings of {}, not of {}", origin, record.detector, detector_->name));
  try {
    for (const auto& [key, value] : detector_->condition.unless_recorded) set(key, value);
    for (const auto& [key, value] : record.settings) set_from_file(key, value, origin);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", origin, error.what()));
  }
  for (const auto& [key, hash] : record.table_hashes) {
    if (detector_->files.contains(key)) expect_hash(key, hash);
  }
}

void ConditionLayers::apply_with_condition_files(io::RunRecord record, std::string_view origin) {
  const auto is_other_file = [&](const auto& entry) {
    return detector_->files.contains(entry.first) && !is_carried(*detector_, entry.first);
  };
  std::erase_if(record.settings, is_other_file);
  std::erase_if(record.table_hashes, is_other_file);
  apply(record, origin);
}

void ConditionLayers::apply_config(const io::Path& path) {
  if (fs::is_directory(path) || io::kind_of(path) != io::FileKind::other) {
    const std::optional<io::RunRecord> record = io::read_run_record(path);
    if (!record)
      throw InputError(fmt::format("{} is no result or sample: it has no {}", path.string(), io::kRunRecordName));
    return apply(*record, path.string());
  }
  const std::string text = io::read_text(path);
  if (const auto record = io::RunRecord::from_toml(text, path.string())) return apply(*record, path.string());
  for_each_toml_value(parse_toml(text, path.string()), path.string(),
                      [&](const std::string& key, const Setting::Value& value) { set_from_file(key, value, path); });
}

void ConditionLayers::take_carried(const ConditionLayers& sample) {
  if (has_condition_source(*detector_, given_)) return;
  for (const Setting& setting : sample.given_.settings.all()) {
    const std::string& key = setting.key;
    if (!is_carried(*detector_, key) || !setting.is_stated || is_stated(given_, key)) continue;
    set(key, setting.value);
    if (const Table* table = table_in(sample.given_, key)) set_table(key, *table);
    if (sample.expected_hashes_.contains(key)) expect_hash(key, sample.expected_hashes_.at(key));
  }
}

void ConditionLayers::take_from_inputs(std::span<const std::string> inputs) {
  if (has_condition_source(*detector_, given_) || inputs.empty()) return;
  const std::optional<ConditionLayers> first = carried_by(*detector_, inputs.front());
  for (const std::string& input : std::set(inputs.begin() + 1, inputs.end())) {
    const std::optional<ConditionLayers> own = carried_by(*detector_, input);
    if (first && own ? come_to_the_same(*first, *own) : !first && !own) continue;
    throw InputError(fmt::format("{} and {} do not carry the same {}; reconstruct them apart, or add --set {}",
                                 inputs.front(), input, detector_->condition.name, detector_->condition.example));
  }
  if (first) take_carried(*first);
}

Conditions ConditionLayers::loaded() const {
  Conditions conditions = completed(*detector_, given_);
  for (const auto& [key, hash] : expected_hashes_) {
    const Table* table = table_in(conditions, key);
    if (table == nullptr)
      throw InputError(fmt::format(
          "the recorded run had its {0} as a table in memory; give it again with --set {0}=FILE, or as the setting {0}",
          key));
    if (io::hash_of_table(*table) == hash) continue;
    throw InputError(fmt::format(
        "{0} has changed since the recorded run used it as its {1}. To use it as it is now, add --set {1}={0}",
        table->name, key));
  }
  return conditions;
}

Conditions ConditionLayers::for_a_run() const {
  require_stated(*detector_, given_);
  return loaded();
}

std::optional<io::RunRecord> record_of_sample(const io::Path& hits) {
  io::require_existing(hits);
  std::optional<io::RunRecord> record = io::read_run_record(hits);
  if (!record && !io::table_ending_of(hits).empty() && io::table_name_of(hits) == "hits")
    record = io::read_run_record(fs::absolute(hits).parent_path());
  return record && record->tables.contains("hits") ? record : std::nullopt;
}

std::optional<ConditionLayers> carried_by(const Detector& detector, const io::Path& input) {
  std::optional<io::RunRecord> record = record_of_sample(input);
  if (!record || record->detector != detector.name) return std::nullopt;
  const auto is_other = [&](const auto& entry) { return !is_carried(detector, entry.first); };
  std::erase_if(record->settings, is_other);
  std::erase_if(record->table_hashes, is_other);
  ConditionLayers carried(detector);
  carried.apply(*record, input.string());
  return carried;
}

io::RunRecord record_of(std::string_view command, const Detector& detector, const Conditions& conditions) {
  io::RunRecord record;
  record.command = command;
  record.detector = detector.name;
  for (const Setting& setting : conditions.settings.all()) {
    if ((command != "simulate" && setting.key.starts_with("simulate.")) || !setting.has_value()) continue;
    const bool names_file = detector.files.contains(setting.key) && !conditions.settings.text(setting.key).empty();
    record.settings.emplace_back(setting.key, setting.value);
    if (names_file)
      record.settings.back().second = fs::absolute(conditions.settings.text(setting.key)).lexically_normal().string();
  }
  for (const auto& [key, table] : conditions.tables) record.table_hashes[key] = io::hash_of_table(table);
  return record;
}

std::vector<io::Path> files_named(const Detector& detector, const Settings& settings) {
  std::vector<io::Path> files;
  for (const auto& [key, schema] : detector.files) {
    if (!settings.text(key).empty()) files.emplace_back(settings.text(key));
  }
  return files;
}

std::string describe_condition(const Detector& detector, const Conditions& conditions) {
  const RunCondition& condition = detector.condition;
  return condition.sources.empty() ? "" : fmt::format("{}: {}", condition.name, condition.describe(conditions));
}

}  // namespace hitweave::flow
