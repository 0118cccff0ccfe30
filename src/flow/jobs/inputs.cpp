#include "flow/jobs/inputs.hpp"

namespace hitweave {

io::Path folder_of(const io::Path& path) {
  return !io::table_ending_of(path).empty() && !std::filesystem::is_directory(path)
             ? std::filesystem::absolute(path).parent_path()
             : path;
}

std::map<std::string, Schema> with_run_columns(std::map<std::string, Schema> schemas) {
  for (auto& [name, schema] : schemas) schema.push_back(io::run_column());
  return schemas;
}

Tables read_tables(const io::Path& path, const std::map<std::string, Schema>& schemas, bool may_lack) {
  io::require_existing(path);
  // A sample that is one table needs no folder.
  const bool is_whole = schemas.contains("hits") && (schemas.size() == 1 || (may_lack && folder_of(path) != path));
  Tables tables;
  for (const auto& [name, schema] : schemas) {
    if (is_whole ? name != "hits" : may_lack && !io::has_table(folder_of(path), name)) continue;
    tables.tables.push_back(io::read_table(is_whole ? path : folder_of(path), name, schema));
  }
  return tables;
}

Tables read_sample(const Detector& detector, const io::Path& path, const io::Path& known_hits) {
  if (detector.formats.read_truth != nullptr) {
    if (std::optional<Tables> own = detector.formats.read_truth(detector, path, known_hits)) return std::move(*own);
  }
  return read_tables(path, with_run_columns(detector.truth), detector.evaluates_what_is_there);
}

}  // namespace hitweave
