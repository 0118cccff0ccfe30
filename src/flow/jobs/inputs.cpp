#include "flow/jobs/inputs.hpp"

#include "io/csv_reader.hpp"
#include "io/root_files.hpp"

namespace hitweave {

std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::EventRange range,
                                            bool groups_rows) {
  const io::Reading reading{detector.max_event_rows, range, groups_rows};
  if (detector.formats.open_hits != nullptr) {
    if (auto own = detector.formats.open_hits(detector, path, reading)) return own;
  }
  const std::vector<Schema> forms = io::forms_of(detector.hits, detector.stream.forms());
  if (io::is_root(path)) {
    if (auto entries = io::open_root_events(path, "hits", forms, reading)) return entries;
  }
  return std::make_unique<io::EventReader>(io::open_table_as_one_of(path, "hits", forms),
                                           io::file_of_table(path, "hits"), reading);
}

io::Path folder_of(const io::Path& path) {
  return io::has_csv_ending(path) && !std::filesystem::is_directory(path)
             ? std::filesystem::absolute(path).parent_path()
             : path;
}

std::map<std::string, Schema> with_run_columns(std::map<std::string, Schema> schemas) {
  for (auto& [name, schema] : schemas) schema.push_back(io::run_column());
  return schemas;
}

Tables read_tables(const io::Path& path, const std::map<std::string, Schema>& schemas) {
  // A sample that is one table needs no folder.
  const bool is_whole = schemas.size() == 1 && schemas.contains("hits");
  Tables tables;
  for (const auto& [name, schema] : schemas)
    tables.tables.push_back(io::read_table(is_whole ? path : folder_of(path), name, schema));
  return tables;
}

Tables read_sample(const Detector& detector, const io::Path& path, const io::Path& known_hits) {
  if (detector.formats.read_truth != nullptr) {
    if (std::optional<Tables> own = detector.formats.read_truth(detector, path, known_hits)) return std::move(*own);
  }
  return read_tables(path, with_run_columns(detector.truth));
}

}  // namespace hitweave
