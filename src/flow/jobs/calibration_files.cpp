#include "flow/jobs/calibration_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"
#include "flow/calibration/calibrate.hpp"
#include "flow/jobs/condition_layers.hpp"
#include "io/output_name.hpp"

namespace hitweave::flow {
namespace {

std::string table_name_of(std::string key) {
  if (key == "straw.resolution") return "resolution";
  std::ranges::replace(key, '.', '_');
  return key;
}

/// A field map may be huge, and is named where it lies. All else is copied, so that the folder can move.
bool stays_in_place(const std::string& key, const Settings& settings) {
  return key == "field.map" && !settings.text(key).empty();
}

io::OutputOptions folder_options(const io::Path& path, const Detector& detector, const Conditions& given,
                                 std::vector<io::Path> inputs, bool force) {
  if (io::ending_of(path) != io::Ending::none) io::refuse_ending(path, "a folder");
  for (const io::Path& file : files_named(detector, given.settings)) inputs.push_back(file);
  io::Claim claim{io::kCalibrationWriter, std::move(inputs), force, {"layers", "residual_spectrum", "rounds"}};
  for (const auto& [key, schema] : detector.files) {
    const bool is_found = key != "geometry" && key != "field.map";
    if (is_found || (given.tables.contains(key) && !stays_in_place(key, given.settings)))
      claim.tables.insert(table_name_of(key));
  }
  return {.claim = claim, .other_files = {io::kConditionsName}};
}

}  // namespace

io::EventBatch read_for_calibration(const FileInputs& inputs, Pipeline& pipeline) {
  FileSource source(inputs, pipeline);
  io::EventBatch all;
  while (const std::optional<Input> input = source.next()) {
    const FileBatch& batch = *static_cast<const FileBatch*>(input->owner.get());
    if (input->ends_stream) {
      if (inputs.paths.size() > 1) inputs.on_notice("streams have clocks of their own, so only the first is used");
      break;
    }
    if (all.hits.columns.empty()) all.reset(batch.hits.columns, nullptr);
    if (!std::ranges::equal(all.hits.columns, batch.hits.columns, {}, &Column::name, &Column::name))
      throw InputError("the inputs do not all have the same columns; calibrate them apart");
    const std::size_t before = all.hits.rows();
    std::size_t rows = std::min(batch.hits.rows(), calibration::kMostHits - before);
    if (batch.is_stream()) {
      all.offsets.clear();
    } else {
      const auto end = std::ranges::upper_bound(batch.offsets, rows);
      rows = *std::prev(end);
      for (auto offset = batch.offsets.begin() + 1; offset < end; ++offset)
        all.offsets.push_back(static_cast<std::uint32_t>(before + *offset));
    }
    for (std::size_t i = 0; i < all.hits.columns.size(); ++i)
      all.hits.columns[i].append(batch.hits.columns[i], 0, rows);
    if (rows == batch.hits.rows()) continue;
    inputs.on_notice(fmt::format("only the first {} hits are used", all.hits.rows()));
    break;
  }
  if (all.hits.rows() == 0) throw InputError("too few tracks: the input has no hits");
  return all;
}

bool belongs_to_calibration(const Conditions& found, const std::string& key) {
  return is_stated(found, key) && !key.starts_with("simulate.") && key != "stream.from_ns" && key != "stream.to_ns";
}

CalibrationFolder::CalibrationFolder(const io::Path& path, const Detector& detector, const Conditions& given,
                                     std::vector<io::Path> inputs, bool force)
    : detector_(detector), output_(path, folder_options(path, detector, given, std::move(inputs), force)) {}

void CalibrationFolder::write(const Calibration& calibration, const std::vector<std::string>& hits) {
  const Conditions& found = calibration.conditions;
  io::RunRecord record = record_of(io::kCalibrationWriter, detector_, {found.settings, {}});
  std::vector<Setting> stated;
  for (auto& [key, value] : record.settings) {
    const auto table = found.tables.find(key);
    if (table != found.tables.end() && !stays_in_place(key, found.settings)) {
      output_.append({table_name_of(key), table->second.columns});
      value = table_name_of(key) + ".csv";
    }
    if (belongs_to_calibration(found, key)) stated.push_back({key, value, ""});
  }
  for (const Table& table : calibration.figures.tables) output_.append(table);
  output_.add_file(io::kConditionsName, Settings(stated).to_toml(false));
  record.inputs = hits;
  record.notices = calibration.summary;
  output_.commit(std::move(record));
}

}  // namespace hitweave::flow
