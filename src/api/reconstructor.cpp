#include "hitweave/reconstructor.hpp"

#include <fmt/format.h>
#include <tbb/info.h>

#include <algorithm>
#include <optional>

#include "api/detectors.hpp"
#include "api/hit_stream.hpp"
#include "compute/executor.hpp"
#include "core/lhcb.hpp"
#include "core/schema.hpp"

namespace hitweave {

std::string_view version() { return HITWEAVE_VERSION; }

struct Reconstructor::Parts {
  const Detector& detector;
  std::unique_ptr<compute::Device> device;
  int wanted_threads;
  std::unique_ptr<compute::Algorithm> algorithm = {};
  std::unique_ptr<compute::Executor> executor = {};
  std::vector<ColumnView> columns = {};

  /// The stream that is being pushed, and one for batches, which do not disturb it.
  std::optional<HitStream> pushed = {}, whole = {};

  [[nodiscard]] bool is_stream(const Batch& batch) const {
    return whole && batch.event_offsets.empty() &&
           std::any_of(batch.columns.begin(), batch.columns.end(),
                       [&](const ColumnView& own) { return own.name == detector.stream.hits.back().name; });
  }

  void prepare_streams() {
    if (detector.stream.hits.empty()) return;
    constexpr int kMostClockReaders = 8;
    const int threads =
        std::min(wanted_threads > 0 ? wanted_threads : kMostClockReaders, tbb::info::default_concurrency());
    for (std::optional<HitStream>* stream : {&pushed, &whole})
      stream->emplace(detector.stream, *executor, algorithm->stream_rules(), device->host_memory(), threads);
  }

  HitStream& pushed_stream() {
    if (!pushed) throw InputError(detector.name + " reads events, not a stream");
    return *pushed;
  }

  std::span<const compute::Portion> portions_of(const Batch& batch) {
    if (is_stream(batch)) return whole->cut_whole(batch.columns);
    const auto& offsets = batch.event_offsets;
    if (!std::is_sorted(offsets.begin(), offsets.end())) throw InputError("event_offsets must not decrease");
    static const Schema raw{{lhcb::kRawColumn, Type::uint32}};
    const bool is_raw =
        detector.reads_lhcb_files && std::ranges::count(batch.columns, raw.front().name, &ColumnView::name) > 0;
    pick_columns(is_raw ? raw : detector.hits, batch.columns, columns);
    const std::size_t hits = offsets.empty() ? 0 : offsets.back();
    for (const ColumnView& column : columns) {
      if (column.size >= hits && (!offsets.empty() || column.size == 0)) continue;
      throw InputError(
          fmt::format("event_offsets end at {}, but column {} has {} rows", hits, column.name, column.size));
    }
    return executor->cut({offsets, columns});
  }
};

Reconstructor::Reconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : parts_(new Parts{detector_named(detector), compute::open_device(options), options.threads}) {
  Parts& parts = *parts_;
  if (options.backend == Backend::fpga && !parts.detector.runs_on_fpga)
    throw InputError(fmt::format("the fpga back end has no design for {}", parts.detector.name));
  parts.algorithm = parts.detector.make_algorithm(with_files_loaded(parts.detector, conditions), *parts.device);
  Tables shape;
  for (const ResultSpec& spec : parts.detector.result) shape.tables.push_back(spec.columns);
  const auto make = parts.device->runs_on_host() ? compute::make_thread_executor : compute::make_stream_executor;
  parts.executor = make(*parts.device, *parts.algorithm, std::move(shape), options);
  parts.prepare_streams();
}

void Reconstructor::set_conditions(const Conditions& conditions) {
  Parts& parts = *parts_;
  if (parts.pushed && parts.pushed->is_open()) throw InputError("finish the stream before its conditions change");
  parts.device->activate();
  parts.algorithm = parts.detector.make_algorithm(with_files_loaded(parts.detector, conditions), *parts.device);
  parts.executor->use(*parts.algorithm);
  parts.prepare_streams();
}

Tables Reconstructor::take_result(Tables spare) { return parts_->executor->take_result(std::move(spare)); }

Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;
Reconstructor::~Reconstructor() = default;

const Tables& Reconstructor::run(const Batch& batch) {
  if (parts_->is_stream(batch)) return parts_->whole->run_whole(batch.columns);
  return parts_->executor->run(parts_->portions_of(batch));
}

const Tables& Reconstructor::push(std::span<const ColumnView> hits) { return parts_->pushed_stream().push(hits); }
const Tables& Reconstructor::finish() { return parts_->pushed_stream().finish(); }

Memory Reconstructor::input_memory() const { return parts_->device->host_memory(); }
const DeviceInfo& Reconstructor::device() const { return parts_->device->info(); }
int Reconstructor::threads() const { return parts_->executor->threads(); }
std::size_t Reconstructor::working_memory() const { return parts_->executor->bytes_held(); }

std::vector<double> Reconstructor::time_on_device(const Batch& batch, int passes) {
  return parts_->executor->time_on_device(parts_->portions_of(batch), passes);
}

std::vector<StageTime> Reconstructor::time_stages(const Batch& batch) {
  return parts_->executor->time_stages(parts_->portions_of(batch));
}

}  // namespace hitweave
