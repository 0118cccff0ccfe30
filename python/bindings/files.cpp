#include "files.hpp"

#include <fstream>

#include "conditions.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/inputs.hpp"
#include "flow/jobs/merge.hpp"
#include "flow/jobs/tally.hpp"
#include "flow/plan.hpp"
#include "interruptible.hpp"
#include "io/hashes.hpp"
#include "io/output_name.hpp"
#include "io/writer.hpp"

namespace hitweave::python {
namespace {

using Names = std::vector<std::string>;

/// What `Provenance` in the package holds of a record.
using Provenance = std::tuple<Names, Names, Hashes, std::vector<std::int64_t>, HealthMonitor::Counts,
                              std::vector<std::int64_t>, Names>;

/// The detector, the settings, the health and the provenance in an output's record.
nb::tuple read_record(const std::string& path) {
  const io::RunRecord record = io::read_run_record(path).value_or(io::RunRecord());
  std::pair<Values, Hashes> values;
  if (!record.detector.empty()) {
    flow::ConditionLayers layers(detector_named(record.detector));
    layers.apply(record, path);
    values = values_of(layers);
  }
  return nb::make_tuple(record.detector, values, judged(record.health()),
                        Provenance(record.inputs, record.input_hashes, record.table_hashes, record.hit_order,
                                   record.health_counts, record.time_origins_ns, record.notices));
}

nb::dict read_all(const std::string& path) {
  return to_python(interruptible([&] {
    Tables tables;
    for (const std::string& name : io::list_tables(path)) tables.tables.push_back(io::read_table(path, name, {}));
    return tables;
  }));
}

/// The detector of the sample that has these hits, or an empty string; and its settings.
std::pair<std::string, std::pair<Values, Hashes>> carried_by(const std::string& path) {
  const std::optional<io::RunRecord> record = flow::record_of_sample(path);
  if (!record || record->detector.empty()) return {};
  return {record->detector, values_of(flow::carried_by(detector_named(record->detector), path).value())};
}

/// The tables `hits`, `events` (keys and labels) and `offsets`, which is empty for a stream.
Tables tables_of(io::EventBatch batch, bool has_runs) {
  batch.hits.name = "hits";
  batch.labels.name = "events";
  batch.labels.columns.push_back(batch.numbers);
  if (has_runs) batch.labels.columns.push_back(batch.runs);
  Tables tables{{{"offsets", {{"offsets", batch.offsets}}}, batch.labels}};
  tables.tables.push_back(std::move(batch.hits));
  return tables;
}

/// An input, batch by batch.
class HitReader {
 public:
  HitReader(const std::string& detector, const std::string& path, std::uint64_t first_event)
      : source_(
            interruptible(0, [&] { return open_input(detector_named(detector), path, {.range = {first_event}}); })) {}

  HitReader(const HitReader&) = delete;
  HitReader& operator=(const HitReader&) = delete;

  /// A source may wait for a thread that reads ahead in Python.
  ~HitReader() {
    const nb::gil_scoped_release release;
    source_.reset();
  }

  [[nodiscard]] bool is_stream() const { return source_->is_stream(); }
  [[nodiscard]] Names notices() const { return source_->notices(); }

  /// Empty at the end.
  nb::dict read(std::size_t most_events, std::size_t most_hits) {
    return to_python(interruptible(0, [&] {
      io::EventBatch batch;
      return source_->read(batch, most_events, most_hits, nullptr) ? tables_of(std::move(batch), source_->has_runs())
                                                                   : Tables();
    }));
  }

 private:
  std::unique_ptr<io::EventSource> source_;
};

/// All of an input as `tables_of` gives it; its hash; and notices.
nb::tuple read_hits(const std::string& detector, const std::string& path, bool groups_rows, int threads) {
  std::string hash;
  Names notices;
  nb::dict read = to_python(interruptible(threads, [&] {
    constexpr std::size_t kMost = std::size_t{1} << 31;
    const auto source = open_input(detector_named(detector), path, {.groups_rows = groups_rows});
    io::EventBatch batch;
    source->read(batch, kMost, kMost, nullptr);
    if (batch.hits.rows() >= kMost) throw InputError(path + " is too large to be read at once; use run_files");
    hash = io::hash_of_files(source->files());
    notices = source->notices();
    return tables_of(std::move(batch), source->has_runs());
  }));
  return nb::make_tuple(read, hash, notices);
}

/// An input's hash, and if that is wanted the number of its events.
std::pair<std::string, std::uint64_t> survey(const std::string& detector, const std::string& path, bool counts,
                                             bool groups_rows, int threads) {
  return interruptible(threads, [&] {
    constexpr auto kBeyond = io::EventRange{}.last;
    const auto source = open_input(detector_named(detector), path,
                                   {.range = {kBeyond - 1, kBeyond}, .groups_rows = groups_rows && counts});
    io::EventBatch none;
    if (counts) source->read(none, 1, 1, nullptr);
    return std::pair(io::hash_of_files(source->files()), source->events_passed());
  });
}

std::string hash_of_arrays(const Arrays& arrays) {
  const std::vector<io::FileColumn> columns = columns_of(arrays);
  std::vector<ColumnView> views;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    ColumnView& view = views.emplace_back(columns[i].name, std::span<const float>());
    view.type = columns[i].type;
    view.data = arrays[i].second.data();
    view.size = arrays[i].second.size();
  }
  const nb::gil_scoped_release release;
  return io::hash_of_columns(views);
}

void write_all(const std::string& path, const std::vector<std::pair<std::string, Arrays>>& tables,
               const std::string& name, const Changes& changes, const Provenance& provenance, const Names& inputs,
               bool force) {
  io::RunRecord record;
  record.command = "python";
  io::Claim claim{record.command, {inputs.begin(), inputs.end()}, force, {}, record.command};
  for (const auto& [table, arrays] : tables) claim.tables.insert(table);
  if (!name.empty()) {
    const Detector& detector = detector_named(name);
    const Conditions conditions = layers_from(detector, changes).given();
    record = flow::record_of(record.command, detector, conditions);
    for (const io::Path& file : flow::files_named(detector, conditions.settings)) claim.inputs.push_back(file);
    HealthMonitor monitor(name, conditions.settings);
    monitor.add(std::get<HealthMonitor::Counts>(provenance));
    if (!monitor.counts().empty()) record.set_health(monitor);
  }
  Hashes at_the_run;
  std::tie(record.inputs, record.input_hashes, at_the_run, record.hit_order, std::ignore, record.time_origins_ns,
           record.notices) = provenance;
  for (const auto& [key, hash] : at_the_run) record.table_hashes[key] = hash;
  interruptible(0, [&] {
    constexpr std::size_t kRowsAtOnce = 1 << 18;
    io::Output output(path, {claim});
    for (const auto& [table, arrays] : tables) {
      const Table whole = table_from(table, arrays, {});
      for (std::size_t first = 0; first == 0 || first < whole.rows(); first += kRowsAtOnce) {
        stop_if_asked();
        Table piece{table, {}};
        for (const Column& column : whole.columns)
          piece.columns.emplace_back(column.name(), column.type())
              .append(column, first, std::min(kRowsAtOnce, whole.rows() - first));
        output.append(piece);
      }
    }
    output.commit(record);
  });
}

/// For the report's page and mask. Without a text, it only checks that the file could be written.
void write_for_report(const std::string& path, bool is_page, const Names& inputs, bool force,
                      const std::optional<nb::bytes>& text) {
  const io::Ending ending = io::ending_of(path);
  const bool fits = is_page ? ending == io::Ending::html
                            : (ending == io::Ending::csv && !path.ends_with(".gz")) || ending == io::Ending::text;
  if (!fits && ending != io::Ending::none) io::refuse_ending(path, is_page ? "an .html page" : "a .csv file");
  io::Staging staging(path, {is_page ? "report" : "report --mask-output", {inputs.begin(), inputs.end()}, force});
  if (!text) return;
  if (!std::ofstream(staging.path(), std::ios::binary)
           .write(text->c_str(), static_cast<std::streamsize>(text->size()))
           .flush())
    throw Error("cannot write " + path + ": " + std::generic_category().message(errno));
  io::mark_written(staging.path(), staging.claim().writer);
  staging.commit();
}

void check_result(const std::string& detector, const std::string& path, const Names& inputs, const Names& tables,
                  bool gzip, bool force) {
  const compute::TableNames asked = flow::tables_asked(detector_named(detector).result, tables);
  const io::Claim claim{"reco", {inputs.begin(), inputs.end()}, force, {asked.begin(), asked.end()}};
  const io::Output unused(path, {claim, gzip});
}

nb::tuple merge_all(const Names& parts, const std::string& output, bool gzip, bool force, bool allows_gaps,
                    bool is_one_run) {
  const flow::Merged merged = interruptible(0, [&] {
    return flow::merge_parts({parts, output, gzip, force, allows_gaps, is_one_run});
  });
  return nb::make_tuple(merged.events, merged.flagged, judged(merged.health), merged.notices);
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read", read_all);
  module.def("read_record", read_record);
  module.def("carried_by", carried_by);
  module.def("read_hits", read_hits);
  nb::class_<HitReader>(module, "HitReader")
      .def(nb::init<const std::string&, const std::string&, std::uint64_t>())
      .def("is_stream", &HitReader::is_stream)
      .def("notices", &HitReader::notices)
      .def("read", &HitReader::read);
  module.def("survey", survey);
  module.def("hash_of_arrays", hash_of_arrays);
  module.def("write", write_all);
  module.def("write_for_report", write_for_report, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("check_result", check_result);
  module.def("merge", merge_all);
  module.def("describe_health",
             [](const std::string& path) { return flow::describe(io::read_run_record(path).value().health()); });
}

}  // namespace hitweave::python
