// hitweave._core. python/hitweave/_core.pyi describes it, and the package around it is what users call.

#include <tbb/parallel_for.h>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "compute/drivers.hpp"
#include "conditions.hpp"
#include "core/conditions.hpp"
#include "core/keys.hpp"
#include "detectors/pf/geometry.hpp"
#include "detectors/registry.hpp"
#include "detectors/tpc/model.hpp"
#include "detectors/velo/flood_fill.hpp"
#include "detectors/velo/lhcb.hpp"
#include "device_arrays.hpp"
#include "engine.hpp"
#include "files.hpp"
#include "flow/jobs/evaluation.hpp"
#include "flow/jobs/inputs.hpp"
#include "hitweave/extrapolate.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/panda.hpp"
#include "interruptible.hpp"
#include "io/time_slices.hpp"
#include "package.hpp"

namespace hitweave::python {
namespace {

using Source = std::variant<std::string, std::map<std::string, Arrays>>;

Conditions conditions_from(const Detector& detector, const Changes& changes) {
  return layers_from(detector, changes).loaded();
}

/// For each wanted column, its place among `names`, its own name, the factor to its unit, and its type.
auto find_columns(const std::string& detector, const std::vector<std::string>& names) {
  std::vector<std::tuple<std::size_t, std::string, double, std::string_view>> found;
  std::vector<io::FileColumn> columns(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) columns[i] = {names[i], Type::float64};
  for (const io::Binding& own : io::bind_all_columns(columns, input_forms(detector_named(detector), true), "hits"))
    found.emplace_back(own.source, own.spec.name, own.factor, name_of(own.spec.type));
  return found;
}

auto nesting(const std::string& detector) {
  std::vector<std::tuple<std::string, std::string, std::string, std::string, bool>> tables;
  for (const auto& [columns, own] : detector_named(detector).result)
    tables.emplace_back(columns.name, own.parent, own.count_column, own.index_column, own.first_column_is_key);
  return tables;
}

nb::tuple simulate(const std::string& name, const Changes& changes, std::int64_t events, std::uint64_t seed) {
  const Detector& detector = detector_named(name);
  const Conditions conditions = conditions_from(detector, changes);
  const std::unique_ptr<Simulator> simulator = detector.make_simulator(conditions);
  const nb::dict sample = to_python(interruptible(0, [&] {
    const std::int64_t step = simulator->events_per_batch();
    std::vector<Tables> batches(std::max<std::int64_t>((events + step - 1) / step, 1));
    tbb::parallel_for(std::int64_t{0}, std::ssize(batches), stoppable([&](std::int64_t i) {
                        batches[i] = simulator->events(seed, i * step, std::min(step, events - i * step));
                      }));
    for (Tables& batch : std::span(batches).subspan(1)) {
      stop_if_asked();
      append_rows(batches.front(), std::exchange(batch, {}));
    }
    return std::move(batches.front());
  }));
  return nb::make_tuple(sample, used_in(detector, conditions));
}

Tables tables_from(const std::map<std::string, Arrays>& given, const std::map<std::string, Schema>& schemas,
                   bool may_lack) {
  Tables tables;
  for (const auto& [name, schema] : schemas) {
    if (may_lack && !given.contains(name)) continue;
    if (!given.contains(name)) throw InputError("the table " + name + " is missing");
    tables.tables.push_back(table_from(name, given.at(name), schema));
  }
  return tables;
}

/// The figures as (name, value, unit, samples, rows, true momenta), and the sample's particles.
nb::tuple evaluate(const std::string& name, const Changes& changes, const std::map<std::string, Arrays>& result,
                   const Source& truth, const std::string& known_hits, const std::vector<std::int64_t>& hit_order,
                   const Changes& carried) {
  const Detector& detector = detector_named(name);
  flow::ConditionLayers layers = layers_from(detector, changes);
  layers.take_carried(layers_from(detector, carried));
  const Conditions conditions = detector.evaluation_repeats_run ? layers.for_a_run() : layers.loaded();
  Tables sample;
  const std::vector<Figure> figures = interruptible(0, [&] {
    const auto* path = std::get_if<std::string>(&truth);
    sample = path != nullptr
                 ? read_sample(detector, *path, known_hits)
                 : tables_from(std::get<1>(truth), with_run_columns(detector.truth), detector.evaluates_what_is_there);
    Tables found = tables_from(result, flow::result_schemas(detector, result.contains("events")),
                               detector.evaluates_what_is_there);
    return flow::evaluate(detector, conditions, sample, found, hit_order);
  });
  nb::list all;
  for (const Figure& own : figures)
    all.append(nb::make_tuple(own.name, own.value, own.unit, own.samples, own.rows, own.true_momenta_gev));
  std::erase_if(sample.tables, [](const Table& table) { return !table.name.ends_with("particles"); });
  return nb::make_tuple(all, to_python(std::move(sample)));
}

nb::dict geometry(const std::string& name, const Changes& changes, bool per_channel, bool of_field) {
  const Detector& detector = detector_named(name);
  return to_python(Tables{{geometry_table(detector, conditions_from(detector, changes), per_channel, of_field)}});
}

/// Empty if the conditions have no such table.
nb::dict condition(const std::string& name, const Changes& changes, const std::string& key) {
  const Conditions conditions = conditions_from(detector_named(name), changes);
  const Table* table = table_in(conditions, key);
  return to_python(table != nullptr ? Tables{{{key, table->columns}}} : Tables());
}

nb::dict extrapolate(const std::string& name, const Changes& changes, const Arrays& tracks, double z_cm) {
  const Conditions conditions = layers_from(detector_named(name), changes).for_a_run();
  const Table table = table_from("tracks", tracks, {});
  return to_python(interruptible(0, [&] { return Tables{{hitweave::extrapolate(name, conditions, table, z_cm)}}; }));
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

std::int64_t pf_current_id(std::int64_t detid) {
  const std::optional<pf::Address> address = pf::address_of(detid);
  return address ? pf::detid_of(*address) : detid;
}

std::pair<Values, Hashes> settings_of(const std::string& detector, const std::string& config,
                                      const std::vector<std::string>& assignments) {
  flow::ConditionLayers layers(detector_named(detector));
  if (!config.empty()) layers.apply_config(config);
  for (const std::string& assignment : assignments) layers.assign(assignment);
  return values_of(layers);
}

/// What a run on these inputs would use.
Used used_for(const std::string& name, const Changes& changes, const std::vector<std::string>& inputs) {
  const Detector& detector = detector_named(name);
  flow::ConditionLayers layers = layers_from(detector, changes);
  layers.take_from_inputs(inputs);
  const Conditions conditions = layers.for_a_run();
  detector.make_step(conditions, *compute::open_devices({.backend = Backend::cpu}).front());  // refuses bad tables
  return used_in(detector, conditions);
}

bool are_time_slices(const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>& entries,
                     const nb::ndarray<const double, nb::ndim<1>, nb::c_contig>& stamps) {
  return io::are_time_slices({entries.data(), entries.size()}, {stamps.data(), stamps.size()});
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
  const nb::gil_scoped_release release;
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
  const nb::exception<InputError> input_error(module, "InputError",
                                              nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  error.attr("__doc__") = "Any failure that hitweave reports. The message names the cause.";
  input_error.attr("__doc__") = "A failure that you can mend, such as a broken file or an unknown setting.";
  lend_formats();
  bind_device_arrays(module);
  bind_engine(module);
  bind_files(module);
  module.def("version", version);
  module.def("detectors", detector_names);
  module.def("devices", devices);
  module.def("settings", settings_of);
  module.def("file_settings", [](const std::string& detector) {
    std::vector<std::string> keys;
    for (const auto& [key, schema] : detector_named(detector).files) keys.push_back(key);
    return keys;
  });
  module.def("setting_help", [](const std::string& detector) {
    const Settings settings = default_conditions(detector).settings;
    std::map<std::string, std::string> help;
    for (const Setting& setting : settings.all()) help[setting.key] = setting.help;
    return help;
  });
  module.def("find_columns", find_columns);
  module.def("nesting", nesting);
  module.def("simulate", python::simulate);
  module.def("evaluate", python::evaluate);
  module.def("geometry", python::geometry);
  module.def("condition", python::condition);
  module.def("extrapolate", python::extrapolate);
  module.def("takes_streams",
             [](const std::string& detector) { return !detector_named(detector).stream.hits.empty(); });
  module.def("evaluation_repeats_run",
             [](const std::string& detector) { return detector_named(detector).evaluation_repeats_run; });
  module.def("pf_current_id", pf_current_id);
  module.attr("VELO_SHAPE") = nb::make_tuple(lhcb::kSensors, lhcb::kColumns, lhcb::kRows);
  module.attr("PANDA_FIRST_STT_CHANNEL") = panda::kFirstSttChannel;
  module.attr("PANDA_CANDIDATE_CHANNEL") = panda::kCandidateChannel;
  module.attr("TPC_SECTORS") = tpc::kSectors;
  module.attr("TPC_DRIFT_CM") = tpc::kDriftLength;
  module.attr("TPC_DOUBLING_DRIFT_CM") = tpc::kDoublingDrift;
  module.def("pixels_of", python::pixels_of);
  module.def("used_for", used_for);
  module.def("are_time_slices", python::are_time_slices);
  nb::class_<cli::Progress>(module, "Progress")
      .def(nb::init<>())
      .def("update", &cli::Progress::update)
      .def("clear", &cli::Progress::clear);
  module.def("run_command", python::run_command);
}
