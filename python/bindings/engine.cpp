#include "engine.hpp"

#include <mutex>

#include "api/detectors.hpp"
#include "cli/console.hpp"
#include "conditions.hpp"
#include "core/lhcb.hpp"
#include "flow/file_job.hpp"
#include "flow/hit_order.hpp"
#include "interruptible.hpp"

namespace hitweave::python {
namespace {

using Offsets = nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Holds the memory of one result that Python has let go of, so that a loop touches no fresh pages.
class Spare {
 public:
  Tables exchange(Tables tables) {
    const std::lock_guard lock(mutex_);
    return std::exchange(tables_, std::move(tables));
  }

 private:
  std::mutex mutex_;
  Tables tables_;
};

/// A reconstructor for Python, which works without the GIL. The package lets one thread at a time use it.
class Engine {
 public:
  Engine(const std::string& detector, const Changes& changes, const std::string& backend, int device, int threads,
         const std::string& isa, std::size_t memory_bytes)
      : detector_(detector_named(detector)),
        layers_(layers_from(detector_, changes)),
        options_{backend_named(backend), device, threads, isa_named(isa), memory_bytes},
        runner_(detector_, layers_.loaded(), compute::open_device(options_), options_) {}

  [[nodiscard]] std::string device() const {
    return cli::describe(runner_.device().info(), runner_.executor().threads());
  }
  [[nodiscard]] Used used() const { return used_in(detector_, runner_.conditions()); }

  /// If so, `adopt` must come before the next hits.
  [[nodiscard]] bool needs_carried() const { return !has_condition_source(detector_, layers_.given()); }

  void set_conditions(const Changes& changes) {
    flow::ConditionLayers layers = layers_from(detector_, changes);
    const nb::gil_scoped_release release;
    runner_.set_conditions(layers.loaded());
    layers_ = std::move(layers);
  }

  /// Takes the field or the thresholds that some hits carry, and refuses if the run then has none.
  void adopt(const Changes& carried) {
    flow::ConditionLayers layers = layers_;
    layers.take_carried(layers_from(detector_, carried));
    const nb::gil_scoped_release release;
    runner_.set_conditions(layers.for_a_run());
  }

  nb::tuple run(const Offsets& offsets, const Arrays& hits) {
    return result_of(hits, true, [&](flow::HitOrder& order) -> const Tables& {
      const std::vector<ColumnView> views = views_of(hits, offsets.size() == 0);
      const Batch batch{{offsets.data(), offsets.size()}, views};
      const Tables& result = runner_.run(batch);
      order.add(detector_, batch);
      return result;
    });
  }

  nb::tuple push(const Arrays& hits) {
    return result_of(hits, false,
                     [&](flow::HitOrder& /*order*/) -> const Tables& { return runner_.push(views_of(hits, true)); });
  }

  nb::tuple finish() {
    return result_of({}, false, [&](flow::HitOrder& /*order*/) -> const Tables& { return runner_.finish(); });
  }

  void abandon_stream() { runner_.abandon_stream(); }

  /// A part of a shared-out run comes with its input's hash.
  std::pair<Judged, std::vector<std::string>> run_files(const std::vector<std::string>& inputs,
                                                        const std::string& output, const std::string& events,
                                                        bool force, const std::vector<std::string>& hashes) {
    flow::FileJob job{
        inputs, output, io::EventRange::from(events), 0, options_.memory_bytes, false, force, !hashes.empty(),
        {},     hashes};
    std::vector<std::string> notices;
    std::mutex notices_mutex;
    job.on_notice = [&](const std::string& notice) {
      const std::lock_guard lock(notices_mutex);
      notices.push_back(notice);
    };
    const Health health = interruptible([&] {
      if (needs_carried()) {
        flow::ConditionLayers layers = layers_;
        layers.take_from_inputs(inputs);
        runner_.set_conditions(layers.for_a_run());
      }
      return flow::reconstruct_files(job, runner_).monitor().health();
    });
    return {judged(health), notices};
  }

 private:
  /// A GPU reads its own pinned copies faster than NumPy's memory.
  std::vector<ColumnView> views_of(const Arrays& hits, bool is_stream) {
    const std::vector<Schema> forms =
        is_stream ? std::vector<Schema>(1, detector_.stream.hits) : input_forms(detector_, false);
    if (forms.front().empty()) throw InputError(detector_.name + " reads events, not a stream");
    std::vector<ColumnView> views;
    for (const io::Binding& binding : io::bind_all_columns(columns_of(hits), forms, "hits")) {
      const Array& array = hits[binding.source].second;
      const ColumnSpec& spec = binding.spec;
      Column& copy = copies_.try_emplace({spec.name, spec.type}, spec.name, spec.type, runner_.device().host_memory())
                         .first->second;
      const bool is_used_in_place = fits_as_it_is(binding, array) && !runner_.device().info().is_gpu;
      if (!is_used_in_place) convert(binding, array, copy, runner_.executor().threads());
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
    HealthMonitor monitor(detector_.name, runner_.conditions().settings);
    const auto reconstruct = [&] {
      monitor.add(work(order));
      return std::shared_ptr<Tables>(new Tables(runner_.executor().take_result(spare_->exchange({}))),
                                     [spare = std::weak_ptr(spare_)](Tables* own) {
                                       const std::unique_ptr<Tables> owned(own);
                                       if (const auto keeper = spare.lock()) keeper->exchange(std::move(*own));
                                     });
    };
    // A small batch is over before anyone could miss Ctrl-C, and would feel the start of a thread.
    const std::size_t long_rows = runner_.device().info().is_gpu ? 1 << 20 : 1 << 13;
    std::shared_ptr<Tables> result;
    if (!hits.empty() && hits.front().second.size() >= long_rows) {
      result = interruptible(reconstruct);
    } else {
      const nb::gil_scoped_release release;
      result = reconstruct();
    }
    const Health health = monitor.health();
    if (is_whole) flow::refuse_if_misread(health);
    const StreamTiming& timing = runner_.stream_timing();
    return nb::make_tuple(to_python(result), judged(health), monitor.counts(), order.digest(), timing.origin_ns,
                          flow::notices_of(timing));
  }

  const Detector& detector_;
  flow::ConditionLayers layers_;
  Options options_;
  Runner runner_;
  std::map<std::pair<std::string, Type>, Column> copies_;
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

}  // namespace

std::vector<Schema> input_forms(const Detector& detector, bool with_event) {
  std::vector<Schema> forms{detector.hits};
  if (detector.reads_lhcb_files) forms.push_back({{lhcb::kRawColumn, Type::uint32}});
  if (!with_event) return forms;
  for (Schema& form : forms) form = io::forms_of(form, {}).front();
  if (!detector.stream.hits.empty()) forms.push_back(detector.stream.hits);
  return forms;
}

void bind_engine(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def(
          nb::init<const std::string&, const Changes&, const std::string&, int, int, const std::string&, std::size_t>())
      .def("device", &Engine::device)
      .def("used", &Engine::used)
      .def("needs_carried", &Engine::needs_carried)
      .def("adopt", &Engine::adopt)
      .def("abandon_stream", &Engine::abandon_stream)
      .def("set_conditions", &Engine::set_conditions)
      .def("run", &Engine::run)
      .def("push", &Engine::push)
      .def("finish", &Engine::finish)
      .def("run_files", &Engine::run_files);
}

}  // namespace hitweave::python
