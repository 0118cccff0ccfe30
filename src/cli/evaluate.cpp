#include <fmt/format.h>

#include "api/detectors.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "core/lhcb.hpp"
#include "io/csv_reader.hpp"
#include "io/raw_reader.hpp"

namespace hitweave::cli {
namespace {

/// Naming one table of a folder, such as its hits, means the folder.
io::Path folder_of(const io::Path& path) {
  return io::has_csv_ending(path) && !std::filesystem::is_directory(path)
             ? std::filesystem::absolute(path).parent_path()
             : path;
}

Tables read_tables(const io::Path& path, const std::map<std::string, Schema>& schemas) {
  // A sample that is one table needs no folder.
  const bool is_whole = schemas.size() == 1 && schemas.contains("hits");
  Tables tables;
  for (const auto& [name, schema] : schemas)
    tables.tables.push_back(io::read_table(is_whole ? path : folder_of(path), name, schema));
  return tables;
}

/// Raw events become a table `hits` with a row for each word.
Tables read_sample(const Detector& detector, const io::Path& path) {
  const auto source = detector.reads_lhcb_files ? io::open_raw_events(path, {}) : nullptr;
  if (!source) return read_tables(path, detector.truth);
  Table hits{"hits", {{"event", Type::int64}, {lhcb::kRawColumn, Type::uint32}}};
  for (io::EventBatch batch; source->read(batch, 1, 1, nullptr);) {
    for (std::size_t word = 0; word < batch.hits.rows(); ++word) hits.columns[0].append(batch.numbers, 0, 1);
    hits.columns[1].append(batch.hits.columns[0], 0, batch.hits.rows());
  }
  return {{hits}};
}

}  // namespace

int evaluate(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Tables result = read_tables(arguments.inputs.front(), detector.evaluated);
  const std::string record =
      detector.evaluation_repeats_run ? io::read_run_record(folder_of(arguments.inputs.front())) : "";
  const Conditions conditions = with_files_loaded(detector, {settings_from(arguments, detector, record), {}});
  const std::vector<Figure> figures = detector.evaluate(conditions, read_sample(detector, arguments.truth), result);
  Json document;
  for (const Figure& figure : figures) {
    const bool is_count = figure.unit.empty();
    if (!figure.value) {
      document[figure.name] = nullptr;
    } else {
      document[figure.name] = is_count ? Json(static_cast<std::int64_t>(*figure.value)) : Json(*figure.value);
    }
    if (arguments.json || !figure.value) continue;
    fmt::print("{:<24}{:>10.{}f}{}\n", figure.name, *figure.value, is_count ? 0 : 2, is_count ? "" : " " + figure.unit);
  }
  if (arguments.json) print_json(document);
  return 0;
}

}  // namespace hitweave::cli
