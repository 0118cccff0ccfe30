#include "engine.hpp"

#include <mutex>

#include "conditions.hpp"
#include "detectors/registry.hpp"
#include "device_arrays.hpp"
#include "flow/calibration/calibrate.hpp"
#include "flow/jobs/calibration_files.hpp"
#include "flow/jobs/file_job.hpp"
#include "flow/jobs/hit_order.hpp"
#include "interruptible.hpp"

namespace hitweave::python {
namespace {

using Offsets = nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Options options_of(const std::string& backend, const std::string& devices, int threads, const std::string& isa,
                   std::size_t memory_bytes, const std::vector<std::string>& tables) {
  Options options{backend_named(backend), 0, threads, isa_named(isa), memory_bytes, {}, tables};
  options.devices = devices_named(devices, options.isa == Isa::automatic ? options.backend : Backend::cpu);
  return options;
}

/// A reconstructor for Python, which works without the GIL. The package lets one thread at a time use it.
class Engine {
 public:
  Engine(const std::string& detector, const Changes& changes, const Options& options)
      : detector_(detector_named(detector)),
        layers_(layers_from(detector_, changes)),
        pipeline_(detector_, layers_.loaded(), compute::open_devices(options), options) {}

  [[nodiscard]] std::string device() const {
    return flow::describe_devices(pipeline_.devices(), pipeline_.kernel_threads());
  }
  [[nodiscard]] std::vector<std::string> device_failures() { return pipeline_.device_failures(); }

  /// Of the last call.
  [[nodiscard]] std::vector<std::string> asked() const {
    return {pipeline_.last_plan().asked.begin(), pipeline_.last_plan().asked.end()};
  }
  [[nodiscard]] Used used() const { return used_in(detector_, pipeline_.conditions()); }

  /// If so, `adopt` must come before the next hits.
  [[nodiscard]] bool needs_carried() const { return !has_condition_source(detector_, layers_.given()); }

  void set_conditions(const Changes& changes) {
    flow::ConditionLayers layers = layers_from(detector_, changes);
    const nb::gil_scoped_release release;
    pipeline_.set_conditions(layers.loaded());
    layers_ = std::move(layers);
  }

  /// Takes the field or the thresholds that some hits carry, and refuses if the run then has none.
  void adopt(const Changes& carried) {
    flow::ConditionLayers layers = layers_;
    layers.take_carried(layers_from(detector_, carried));
    const nb::gil_scoped_release release;
    pipeline_.set_conditions(layers.for_a_run());
  }

  nb::tuple run(const Offsets& offsets, const Arrays& hits) {
    return result_of(hits, true, [&](flow::HitOrder& order) -> const Tables& {
      const std::vector<ColumnView> views = views_of(hits, offsets.size() == 0);
      const Batch batch{{offsets.data(), offsets.size()}, views};
      const Tables& result = pipeline_.run(batch);
      order.add(detector_, batch);
      return result;
    });
  }

  DeviceResult enqueue(const DeviceArray& offsets, const DeviceArrays& hits, std::uintptr_t queue) {
    if (pipeline_.devices().front().backend == Backend::alpaka)
      throw InputError("arrays on a GPU come with a stream and no Alpaka queue; use the back end cuda for them");
    return {pipeline_, offsets, hits, queue};
  }

  nb::tuple push(const Arrays& hits) {
    return result_of(hits, false, [&](flow::HitOrder& /*order*/) -> const Tables& {
      return pipeline_.push(views_of(hits, true), false);
    });
  }

  nb::tuple finish() {
    return result_of({}, false, [&](flow::HitOrder& /*order*/) -> const Tables& { return pipeline_.push({}, true); });
  }

  void abandon_stream() { pipeline_.abandon_stream(); }

  /// A part of a shared-out run comes with its input's hash.
  std::pair<Judged, std::vector<std::string>> run_files(const std::vector<std::string>& inputs,
                                                        const std::string& output, const std::string& events,
                                                        bool force, const std::vector<std::string>& hashes) {
    flow::FileJob job{{inputs, io::EventRange::from(events), 0, true, hashes}, output, false, force};
    std::vector<std::string> notices;
    std::mutex notices_mutex;
    job.inputs.on_notice = [&](const std::string& notice) {
      const std::lock_guard lock(notices_mutex);
      notices.push_back(notice);
    };
    const Health health = interruptible([&] {
      if (needs_carried()) {
        flow::ConditionLayers layers = layers_;
        layers.take_from_inputs(inputs);
        pipeline_.set_conditions(layers.for_a_run());
      }
      return flow::reconstruct_files(job, pipeline_).monitor().health();
    });
    return {judged(health), notices};
  }

  /// The settings, the tables among them, the figures and the summary. It writes a folder unless `output` is empty.
  nb::tuple calibrate(const Offsets& offsets, const Arrays& hits, const std::string& output,
                      const std::vector<std::string>& inputs, bool force) {
    Calibration found = interruptible([&] {
      std::optional<flow::CalibrationFolder> folder;
      if (!output.empty())
        folder.emplace(output, detector_, pipeline_.conditions(), std::vector<io::Path>(inputs.begin(), inputs.end()),
                       force);
      const std::vector<ColumnView> views = views_of(hits, offsets.size() == 0);
      Calibration own =
          calibration::calibrate(pipeline_, {{offsets.data(), offsets.size()}, views}, [](const std::string&) {});
      if (folder) folder->write(own, inputs);
      return own;
    });
    Values values;
    for (const Setting& setting : found.conditions.settings.all()) {
      if (flow::belongs_to_calibration(found.conditions, setting.key)) values[setting.key] = setting.value;
    }
    Tables constants;
    for (auto& [key, table] : found.conditions.tables) {
      if (found.conditions.settings.text(key).empty()) constants.tables.push_back({key, std::move(table.columns)});
    }
    return nb::make_tuple(values, to_python(std::move(constants)), to_python(std::move(found.figures)), found.summary);
  }

 private:
  /// A GPU reads its own pinned copies faster than NumPy's memory.
  std::vector<ColumnView> views_of(const Arrays& hits, bool is_stream) {
    const std::vector<Schema> forms = is_stream ? detector_.stream.forms() : input_forms(detector_, false);
    if (forms.empty()) throw InputError(detector_.name + " reads events, not a stream");
    std::vector<ColumnView> views;
    for (const io::Binding& binding : io::bind_all_columns(columns_of(hits), forms, "hits")) {
      const Array& array = hits[binding.source].second;
      const ColumnSpec& spec = binding.spec;
      Column& copy =
          copies_.try_emplace({spec.name, spec.type}, spec.name, spec.type, pipeline_.host_memory()).first->second;
      const bool is_used_in_place = fits_as_it_is(binding, array) && !pipeline_.devices().front().is_gpu;
      if (!is_used_in_place) convert(binding, array, copy, pipeline_.kernel_threads());
      ColumnView& view = views.emplace_back(copy);
      if (is_used_in_place) view.data = array.data();
      view.size = array.size();
    }
    return views;
  }

  /// The tables, their health with its counts, the digest of the hits' order, and a stream's origin and notices.
  template <class Work>
  nb::tuple result_of(const Arrays& hits, bool is_whole, Work work) {
    flow::HitOrder order;
    HealthMonitor monitor(detector_.name, pipeline_.conditions().settings);
    const auto reconstruct = [&] {
      monitor.add(work(order));
      return std::make_shared<Tables>(pipeline_.take_result());
    };
    // A small batch is over before anyone could miss Ctrl-C, and would feel the start of a thread.
    const std::size_t long_rows = pipeline_.devices().front().is_gpu ? 1 << 20 : 1 << 13;
    std::shared_ptr<Tables> result;
    if (!hits.empty() && hits.front().second.size() >= long_rows) {
      result = interruptible(reconstruct);
    } else {
      const nb::gil_scoped_release release;
      result = reconstruct();
    }
    const Health health = monitor.health();
    if (is_whole) flow::refuse_if_misread(health);
    const StreamTiming& timing = pipeline_.stream_timing();
    return nb::make_tuple(to_python(result), judged(health), monitor.counts(), order.digest(), timing.origin_ns,
                          flow::notices_of(timing));
  }

  const Detector& detector_;
  flow::ConditionLayers layers_;
  flow::Pipeline pipeline_;
  std::map<std::pair<std::string, Type>, Column> copies_;
};

}  // namespace

std::vector<Schema> input_forms(const Detector& detector, bool with_event) {
  std::vector<Schema> forms = detector.event_forms();
  if (!detector.raw_hits.empty()) forms.push_back(detector.raw_hits);
  return with_event ? io::forms_of(forms, detector.stream.forms()) : forms;
}

void bind_engine(nb::module_& module) {
  module.def("tables_for_calibration",
             [](const std::string& detector) { return calibration::options_for(detector_named(detector), {}).tables; });
  nb::class_<Options>(module, "Options").def(nb::new_(&options_of));
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<const std::string&, const Changes&, const Options&>())
      .def("device_failures", &Engine::device_failures)
      .def("asked", &Engine::asked)
      .def("enqueue", &Engine::enqueue)
      .def("device", &Engine::device)
      .def("used", &Engine::used)
      .def("needs_carried", &Engine::needs_carried)
      .def("adopt", &Engine::adopt)
      .def("abandon_stream", &Engine::abandon_stream)
      .def("set_conditions", &Engine::set_conditions)
      .def("calibrate", &Engine::calibrate)
      .def("run", &Engine::run)
      .def("push", &Engine::push)
      .def("finish", &Engine::finish)
      .def("run_files", &Engine::run_files);
}

}  // namespace hitweave::python
