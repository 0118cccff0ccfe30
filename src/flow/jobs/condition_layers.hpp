#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "detectors/detector.hpp"
#include "io/reader.hpp"

namespace hitweave::flow {

/// The settings of reconstruction and simulation, put together from records, files and single values. Each call
/// overrides those before it.
class ConditionLayers {
 public:
  explicit ConditionLayers(const Detector& detector);

  void set(const std::string& key, const Setting::Value& value);
  void set_table(const std::string& key, Table table);

  /// From text such as `field.bz_t=2`.
  void assign(std::string_view assignment);

  /// Until `key` is set again, its table must be the one that had this hash.
  void expect_hash(const std::string& key, const std::string& hash) { expected_hashes_[key] = hash; }

  void apply(const io::RunRecord& record, std::string_view origin);

  /// The same without the record's files, but for those of its field or thresholds.
  void apply_with_condition_files(io::RunRecord record, std::string_view origin);

  /// A TOML file of settings, a run record, or a result in any format.
  void apply_config(const io::Path& path);

  /// Takes the field or the thresholds of a sample, unless a source of them has been stated.
  void take_carried(const ConditionLayers& sample);

  /// The same from the records of these inputs, which must agree.
  void take_from_inputs(std::span<const std::string> inputs);

  [[nodiscard]] const Conditions& given() const { return given_; }
  [[nodiscard]] const std::map<std::string, std::string>& expected_hashes() const { return expected_hashes_; }

  /// With the files read; see `completed`. A table that has changed since it was recorded is an `InputError`.
  [[nodiscard]] Conditions loaded() const;

  /// The same for reconstruction, which needs the field or the thresholds stated.
  [[nodiscard]] Conditions for_a_run() const;

 private:
  void forget_table(const std::string& key);
  void set_from_file(const std::string& key, const Setting::Value& value, const io::Path& origin);

  const Detector* detector_;
  Conditions given_;
  std::map<std::string, std::string> expected_hashes_;
};

/// The record of the sample that has these hits: in their file, in their folder, or beside the folder's hits.csv.
std::optional<io::RunRecord> record_of_sample(const io::Path& hits);

/// The field or the thresholds in an input's own record. Nothing if it has none.
std::optional<ConditionLayers> carried_by(const Detector& detector, const io::Path& input);

/// With the settings that were used, and the hashes of their tables.
io::RunRecord record_of(std::string_view command, const Detector& detector, const Conditions& conditions);

std::vector<io::Path> files_named(const Detector& detector, const Settings& settings);

/// Such as "field: a solenoid of 2 T". Empty for a detector without such a condition.
std::string describe_condition(const Detector& detector, const Conditions& conditions);

}  // namespace hitweave::flow
