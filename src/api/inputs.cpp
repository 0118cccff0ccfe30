#include "api/inputs.hpp"

#include <fmt/format.h>

#include "api/pandaroot_truth.hpp"
#include "core/lhcb.hpp"
#include "io/alice_dumps.hpp"
#include "io/csv_reader.hpp"
#include "io/raw_reader.hpp"
#include "io/root_files.hpp"

namespace hitweave {
namespace {

bool has_branch(const Detector& detector, const io::Path& path, const char* ending) {
  return !detector.pandaroot_prefix.empty() && io::is_root(path) &&
         io::has_pandaroot_branch(path, detector.pandaroot_prefix + ending);
}

}  // namespace

std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::EventRange range,
                                            bool groups_rows) {
  if (detector.reads_lhcb_files) {
    if (auto raw = io::open_raw_events(path, range)) return raw;
  }
  if (detector.reads_alice_files) {
    if (auto dumps = io::open_alice_dumps(path, range, detector.max_event_rows)) return dumps;
  }
  const io::Reading reading{detector.max_event_rows, range, groups_rows};
  const std::vector<Schema> forms = io::forms_of(detector.hits, detector.stream.hits);
  if (has_branch(detector, path, "SortedHits")) {
    if (forms.size() < 2)
      throw InputError(fmt::format("{} is a time-based production, whose entries are not collisions; {} needs events",
                                   path.string(), detector.name));
    return std::make_unique<io::EventReader>(
        io::open_table(path, detector.pandaroot_prefix + "SortedHits", forms.back()), path, reading);
  }
  if (io::is_root(path)) {
    const std::string table = has_branch(detector, path, "Hit") ? detector.pandaroot_prefix + "Hit" : "hits";
    if (table == "hits" && has_branch(detector, path, "Point"))
      throw InputError(path.string() + " has PandaRoot's true points but no hits; give the digi file");
    if (auto entries = io::open_root_events(path, table, forms, reading)) return entries;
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
  if (has_branch(detector, path, "Point") || has_branch(detector, path, "Hit"))
    return read_pandaroot_truth(detector, path, known_hits);
  const auto source = detector.reads_lhcb_files ? io::open_raw_events(path, {}) : nullptr;
  if (!source) return read_tables(path, with_run_columns(detector.truth));
  Table hits{"hits", {{"event", Type::int64}, {lhcb::kRawColumn, Type::uint32}}};
  for (io::EventBatch batch; source->read(batch, 1, 1, nullptr);) {
    for (std::size_t word = 0; word < batch.hits.rows(); ++word) hits.columns[0].append(batch.numbers, 0, 1);
    hits.columns[1].append(batch.hits.columns[0], 0, batch.hits.rows());
  }
  return {{hits}};
}

}  // namespace hitweave
