// hitweave._core. python/hitweave/_core.pyi describes it, and the package around it is what users call.

#include <tbb/parallel_for.h>

#include "api/detectors.hpp"
#include "api/inputs.hpp"
#include "cli/commands.hpp"
#include "core/lhcb.hpp"
#include "engine.hpp"
#include "ft/response.hpp"
#include "io/run_record.hpp"
#include "io/writer.hpp"
#include "pf/geometry.hpp"
#include "tpc/model.hpp"
#include "velo/flood_fill.hpp"

namespace hitweave::python {
namespace {

using Source = std::variant<std::string, std::map<std::string, Arrays>>;
using Values = std::map<std::string, Setting::Value>;

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release release;
  return work();
}

Values values_of(const Settings& settings) {
  Values values;
  for (const Setting& setting : settings.all()) values[setting.key] = setting.value;
  return values;
}

/// For each wanted column, its place among `names`, its own name, and the factor to its unit.
auto find_columns(const std::string& detector, const std::vector<std::string>& names) {
  std::vector<std::tuple<std::size_t, std::string, double>> found;
  for (const io::Binding& own : io::bind_all_columns(names, input_forms(detector_named(detector), true), "hits"))
    found.emplace_back(own.source, own.spec.name, own.factor);
  return found;
}

auto nesting(const std::string& detector) {
  std::vector<std::tuple<std::string, std::string, std::string, std::string, bool>> tables;
  for (const auto& [columns, own] : detector_named(detector).result)
    tables.emplace_back(columns.name, own.parent, own.count_column, own.index_column, own.first_column_is_key);
  return tables;
}

nb::dict simulate(const std::string& name, const Changes& changes, std::int64_t events, std::uint64_t seed) {
  const Detector& detector = detector_named(name);
  const std::unique_ptr<Simulator> simulator = detector.make_simulator(conditions_from(detector, changes));
  return to_python(without_gil([&] {
    const std::int64_t step = simulator->events_per_piece();
    std::vector<Tables> pieces(std::max<std::int64_t>((events + step - 1) / step, 1));
    tbb::parallel_for(std::int64_t{0}, std::ssize(pieces), [&](std::int64_t i) {
      pieces[i] = simulator->events(seed, i * step, std::min(step, events - i * step));
    });
    for (Tables& piece : std::span(pieces).subspan(1)) {
      for (Table& table : pieces.front().tables) {
        const Table& more = piece[table.name];
        for (Column& column : table.columns) column.append(more[column.name()], 0, more.rows());
      }
      piece = {};
    }
    return std::move(pieces.front());
  }));
}

Tables tables_from(const std::map<std::string, Arrays>& given, const std::map<std::string, Schema>& schemas) {
  Tables tables;
  for (const auto& [name, schema] : schemas) {
    if (!given.contains(name)) throw InputError("the table " + name + " is missing");
    tables.tables.push_back(table_from(name, given.at(name), schema));
  }
  return tables;
}

/// The figures as (name, value, unit, samples, rows), and the sample's particles.
nb::tuple evaluate(const std::string& name, const Changes& changes, const std::map<std::string, Arrays>& result,
                   const Source& truth, const std::string& known_hits) {
  const Detector& detector = detector_named(name);
  const Conditions conditions = conditions_from(detector, changes);
  Tables sample;
  const std::vector<Figure> figures = without_gil([&] {
    const auto* path = std::get_if<std::string>(&truth);
    sample =
        path != nullptr ? read_sample(detector, *path, known_hits) : tables_from(std::get<1>(truth), detector.truth);
    return detector.evaluate(conditions, sample, tables_from(result, detector.evaluated));
  });
  nb::list all;
  for (const Figure& own : figures) all.append(nb::make_tuple(own.name, own.value, own.unit, own.samples, own.rows));
  std::erase_if(sample.tables, [](const Table& table) { return table.name != "particles"; });
  return nb::make_tuple(all, to_python(std::move(sample)));
}

/// The tables, and the detector, the settings and the text of their run record.
nb::tuple read_all(const std::string& path) {
  Tables tables = without_gil([&] {
    Tables own;
    for (const std::string& name : io::list_tables(path)) own.tables.push_back(io::read_table(path, name, {}));
    return own;
  });
  const std::string record = io::read_run_record(path);
  const std::string detector = io::recorded_detector(record);
  const Values settings =
      detector.empty() ? Values() : values_of(cli::settings_from({}, detector_named(detector), record));
  return nb::make_tuple(to_python(std::move(tables)), detector, settings, io::recorded_input(record));
}

/// The tables `hits`, `events` (numbers and labels) and `offsets`, which is empty for a stream.
nb::dict read_hits(const std::string& detector, const std::string& path) {
  return to_python(without_gil([&] {
    constexpr std::size_t kMost = std::size_t{1} << 31;
    const auto source = open_input(detector_named(detector), path, {});
    io::EventBatch batch;
    source->read(batch, kMost, kMost, nullptr);
    if (batch.hits.rows() >= kMost) throw InputError(path + " is too large to be read at once; use run_files");
    batch.hits.name = "hits";
    batch.labels.name = "events";
    batch.labels.columns.insert(batch.labels.columns.begin(), batch.numbers);
    Tables tables{{{"offsets", {{"offsets", batch.offsets}}}, batch.labels}};
    tables.tables.push_back(std::move(batch.hits));
    return tables;
  }));
}

std::uint64_t count_events(const std::string& detector, const std::string& path) {
  constexpr auto kBeyond = io::EventRange{}.last;
  const auto source = open_input(detector_named(detector), path, {kBeyond - 1, kBeyond});
  io::EventBatch none;
  source->read(none, 1, 1, nullptr);
  return source->events_passed();
}

void write_all(const std::string& path, const std::vector<std::pair<std::string, Arrays>>& tables,
               const std::string& name, const Values& values) {
  const nb::gil_scoped_release release;
  io::Output output(path, {});
  for (const auto& [table, arrays] : tables) output.append(table_from(table, arrays, {}));
  if (name.empty()) return output.commit(io::record_header() + "command = \"python\"\n");
  Settings settings = cli::settings_from({}, detector_named(name));
  for (const auto& [key, value] : values) settings.set(key, value);
  output.commit(cli::run_record("python", detector_named(name), settings, ""));
}

nb::dict geometry(const std::string& name, const Changes& changes, bool per_channel) {
  const Detector& detector = detector_named(name);
  Table table = detector.geometry(conditions_from(detector, changes), per_channel);
  table.name = "geometry";
  return to_python(Tables{{table}});
}

/// A file among the conditions as the library reads it, or an empty dict.
nb::dict condition_table(const std::string& name, const Changes& changes, const std::string& key) {
  const Conditions conditions = conditions_from(detector_named(name), changes);
  return to_python(conditions.tables.contains(key) ? Tables{{{key, conditions.tables.at(key).columns}}} : Tables{});
}

nb::dict pixels_of(const nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig>& words) {
  Table table{"pixels", {{"sensor", Type::int32}, {"col", Type::int32}, {"row", Type::int32}}};
  for (const velo::Pixel& pixel : velo::pixels_of({words.data(), words.size()})) {
    table.columns[0].push_back(pixel.sensor);
    table.columns[1].push_back(pixel.column);
    table.columns[2].push_back(pixel.row);
  }
  return to_python(Tables{{table}});
}

auto ft_resolution(const Changes& changes) {
  const math::Curve sigma = ft::load_resolution(conditions_from(detector_named("ft"), changes));
  return std::tuple(sigma.x, sigma.y);
}

std::int64_t pf_current_id(std::int64_t detid) {
  const std::optional<pf::Address> address = pf::address_of(detid);
  return address ? pf::detid_of(*address) : detid;
}

Values settings_of(const std::string& detector, const std::string& config,
                   const std::vector<std::string>& assignments) {
  cli::Arguments arguments;
  arguments.config = config;
  arguments.assignments = assignments;
  return values_of(cli::settings_from(arguments, detector_named(detector)));
}

nb::list devices() {
  nb::list all;
  for (const DeviceInfo& own : list_devices())
    all.append(nb::make_tuple(name_of(own.backend), own.index, own.name, name_of(own.isa), own.is_gpu, own.problem));
  return all;
}

/// Nothing if the command is for Python to run.
std::optional<int> run_command(const std::vector<nb::bytes>& given) {
  std::vector<std::string> words;
  std::vector<char*> pointers;
  words.reserve(given.size());
  pointers.reserve(given.size());
  for (const nb::bytes& word : given) pointers.push_back(words.emplace_back(word.c_str()).data());
  bool is_for_python = false;
  const int code = cli::run_command(static_cast<int>(words.size()), pointers.data(), [&](auto /*words*/) {
    is_for_python = true;
    return 0;
  });
  return is_for_python ? std::nullopt : std::optional(code);
}

}  // namespace
}  // namespace hitweave::python

NB_MODULE(_core, module) {
  using namespace hitweave;
  using namespace hitweave::python;
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  [[maybe_unused]] const nb::exception<InputError> input_error(module, "InputError",
                                                               nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  const auto no_gil = nb::call_guard<nb::gil_scoped_release>();
  bind_engine(module);
  module.def("version", version);
  module.def("detectors", detector_names);
  module.def("devices", devices);
  module.def("settings", settings_of);
  module.def("file_settings", [](const std::string& detector) {
    std::vector<std::string> keys;
    for (const auto& [key, schema] : detector_named(detector).files) keys.push_back(key);
    return keys;
  });
  module.def("find_columns", find_columns);
  module.def("nesting", nesting);
  module.def("simulate", python::simulate);
  module.def("evaluate", python::evaluate);
  module.def("geometry", python::geometry);
  module.def("condition_table", condition_table);
  module.def("ft_resolution", ft_resolution);
  module.def("pf_current_id", pf_current_id);
  module.attr("VELO_SHAPE") = nb::make_tuple(lhcb::kSensors, lhcb::kColumns, lhcb::kRows);
  module.attr("TPC_SECTORS") = tpc::kSectors;
  module.attr("TPC_DRIFT_CM") = tpc::kDriftLength;
  module.attr("TPC_DOUBLING_DRIFT_CM") = tpc::kDoublingDrift;
  module.def("pixels_of", python::pixels_of);
  module.def("read", read_all);
  module.def("read_hits", read_hits);
  module.def("write", write_all);
  module.def("count_events", count_events, no_gil);
  module.def(
      "merge",
      [](const std::vector<std::string>& parts, const std::string& output, bool gzip) {
        const cli::MergeCounts counts = cli::merge_parts(parts, output, gzip);
        return std::pair(counts.events, counts.flagged);
      },
      no_gil);
  module.def("check_output", [](const std::string& path, const std::vector<std::string>& inputs) {
    const io::Output unused(path, {{inputs.begin(), inputs.end()}});
  });
  module.def("run_command", python::run_command);
}
