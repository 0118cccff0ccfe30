#include "hitweave/reconstructor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/detectors.hpp"
#include "compute/executor.hpp"
#include "core/text.hpp"

namespace hitweave {

std::string_view version() { return HITWEAVE_VERSION; }

struct Reconstructor::Parts {
  const Detector& detector;
  std::unique_ptr<compute::Device> device;
  std::unique_ptr<compute::Algorithm> algorithm;
  std::unique_ptr<compute::Executor> executor;
  std::vector<ColumnView> columns;

  /// The batch with just the columns that the detector reads, in its order.
  Batch checked(const Batch& batch) {
    const auto& offsets = batch.event_offsets;
    if (!std::is_sorted(offsets.begin(), offsets.end())) throw InputError("event_offsets must not decrease");
    columns.clear();
    bool has_alternative = false;
    const ColumnSpec* missing = nullptr;
    for (const ColumnSpec& spec : detector.hits) {
      const bool is_alternative = spec.need == ColumnSpec::Need::alternative;
      if (is_alternative && has_alternative) continue;
      const auto view = std::find_if(batch.columns.begin(), batch.columns.end(),
                                     [&](const ColumnView& own) { return own.name == spec.name; });
      if (view == batch.columns.end()) {
        if (spec.need == ColumnSpec::Need::required) refuse_without(spec, batch);
        if (is_alternative && missing == nullptr) missing = &spec;
        continue;
      }
      if (view->type != spec.type) {
        throw InputError(
            fmt::format("column {} must be {}, not {}", spec.name, name_of(spec.type), name_of(view->type)));
      }
      const std::size_t hits = offsets.empty() ? 0 : offsets.back();
      if (view->size < hits || (offsets.empty() && view->size > 0)) {
        throw InputError(
            fmt::format("event_offsets end at {}, but column {} has {} rows", hits, spec.name, view->size));
      }
      has_alternative = has_alternative || is_alternative;
      columns.push_back(*view);
    }
    if (missing != nullptr && !has_alternative) refuse_without(*missing, batch);
    return {offsets, columns};
  }

  [[noreturn]] static void refuse_without(const ColumnSpec& spec, const Batch& batch) {
    throw InputError(
        fmt::format("the batch has no column {}; it has {}", spec.name, listed(batch.columns, &ColumnView::name)));
  }
};

Reconstructor::Reconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : parts_(new Parts{detector_named(detector), compute::open_device(options), {}, {}, {}}) {
  Parts& parts = *parts_;
  parts.algorithm = parts.detector.make_algorithm(with_files_loaded(parts.detector, conditions), *parts.device);
  Tables shape;
  for (const ResultSpec& spec : parts.detector.result) shape.tables.push_back(spec.columns);
  const auto make = parts.device->runs_on_host() ? compute::make_thread_executor : compute::make_stream_executor;
  parts.executor = make(*parts.device, *parts.algorithm, std::move(shape), options);
}

Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;
Reconstructor::~Reconstructor() = default;

const Tables& Reconstructor::run(const Batch& batch) { return parts_->executor->run(parts_->checked(batch)); }
Memory Reconstructor::input_memory() const { return parts_->device->host_memory(); }
const DeviceInfo& Reconstructor::device() const { return parts_->device->info(); }
int Reconstructor::threads() const { return parts_->executor->threads(); }
std::size_t Reconstructor::working_memory() const { return parts_->executor->bytes_held(); }

std::vector<double> Reconstructor::time_on_device(const Batch& batch, int passes) {
  return parts_->executor->time_on_device(parts_->checked(batch), passes);
}

std::vector<StageTime> Reconstructor::time_stages(const Batch& batch) {
  return parts_->executor->time_stages(parts_->checked(batch));
}

}  // namespace hitweave
