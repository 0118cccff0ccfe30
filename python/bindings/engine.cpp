#include "engine.hpp"

#include <mutex>
#include <numeric>

#include "api/detectors.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/lhcb.hpp"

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

/// A reconstructor for Python. It works without the GIL, and threads that share it take turns.
class Engine {
 public:
  Engine(const std::string& detector, const Changes& changes, const std::string& backend, int device, int threads,
         const std::string& isa, std::size_t memory_bytes)
      : detector_(detector_named(detector)),
        conditions_(conditions_from(detector_, changes)),
        reconstructor_(detector, conditions_, {backend_named(backend), device, threads, isa_named(isa), memory_bytes}) {
  }

  [[nodiscard]] std::string device() const { return cli::describe(reconstructor_); }

  void set_conditions(const Changes& changes) {
    Conditions conditions = conditions_from(detector_, changes);
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex_);
    reconstructor_.set_conditions(conditions);
    conditions_ = std::move(conditions);
  }

  nb::dict run(const Offsets& offsets, const Arrays& hits) {
    return result_of([&] {
      const bool is_stream = offsets.size() == 0;
      const Tables& result = reconstructor_.run({{offsets.data(), offsets.size()}, views_of(hits, is_stream)});
      Column numbers("event", Type::int64);
      numbers.resize(result.tables.front().rows());
      std::iota(numbers.values<std::int64_t>().begin(), numbers.values<std::int64_t>().end(), 0);
      cli::Tally tally(detector_);
      tally.add(result, numbers);
      tally.check(true);
    });
  }

  nb::dict push(const Arrays& hits) {
    return result_of([&] { reconstructor_.push(views_of(hits, true)); });
  }

  nb::dict finish() {
    return result_of([&] { reconstructor_.finish(); });
  }

  void run_files(const std::vector<std::string>& inputs, const std::string& output, const std::string& events) {
    if (inputs.empty()) throw InputError("there are no inputs");
    cli::Arguments arguments;
    arguments.detector = detector_.name;
    arguments.inputs = inputs;
    arguments.output = output;
    arguments.event_range = events;
    const nb::gil_scoped_release release;
    const std::lock_guard lock(mutex_);
    cli::reconstruct_files(arguments, conditions_, reconstructor_);
  }

 private:
  /// A GPU reads its own pinned copies faster than NumPy's memory.
  std::vector<ColumnView> views_of(const Arrays& hits, bool is_stream) {
    const std::vector<Schema> forms =
        is_stream ? std::vector<Schema>(1, detector_.stream.hits) : input_forms(detector_, false);
    if (forms.front().empty()) throw InputError(detector_.name + " reads events, not a stream");
    std::vector<ColumnView> views;
    for (const io::Binding& binding : io::bind_all_columns(names_of(hits), forms, "hits")) {
      const Array& array = hits[binding.source].second;
      const std::string& name = binding.spec.name;
      Column& copy = copies_.try_emplace(name, name, binding.spec.type, reconstructor_.input_memory()).first->second;
      const bool is_used_in_place = fits_as_it_is(binding, array) && !reconstructor_.device().is_gpu;
      if (!is_used_in_place) convert(binding, array, copy, reconstructor_.threads());
      ColumnView& view = views.emplace_back(copy);
      if (is_used_in_place) view.data = array.data();
      view.size = array.size();
    }
    return views;
  }

  template <class Work>
  nb::dict result_of(Work work) {
    std::shared_ptr<Tables> result;
    {
      const nb::gil_scoped_release release;
      const std::lock_guard lock(mutex_);
      work();
      result.reset(new Tables(reconstructor_.take_result(spare_->exchange({}))),
                   [spare = std::weak_ptr(spare_)](Tables* own) {
                     const std::unique_ptr<Tables> owned(own);
                     if (const auto keeper = spare.lock()) keeper->exchange(std::move(*own));
                   });
    }
    return to_python(result);
  }

  const Detector& detector_;
  Conditions conditions_;
  Reconstructor reconstructor_;
  std::map<std::string, Column> copies_;
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
  std::mutex mutex_;
};

}  // namespace

std::vector<Schema> input_forms(const Detector& detector, bool with_event) {
  std::vector<Schema> forms{detector.hits};
  if (detector.reads_lhcb_files) forms.push_back({{lhcb::kRawColumn, Type::uint32}});
  if (!with_event) return forms;
  for (Schema& form : forms) form.insert(form.begin(), io::event_column());
  if (!detector.stream.hits.empty()) forms.push_back(detector.stream.hits);
  return forms;
}

void bind_engine(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def(
          nb::init<const std::string&, const Changes&, const std::string&, int, int, const std::string&, std::size_t>())
      .def("device", &Engine::device)
      .def("set_conditions", &Engine::set_conditions)
      .def("run", &Engine::run)
      .def("push", &Engine::push)
      .def("finish", &Engine::finish)
      .def("run_files", &Engine::run_files);
}

}  // namespace hitweave::python
