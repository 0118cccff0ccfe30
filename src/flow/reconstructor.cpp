#include "hitweave/reconstructor.hpp"

#include "detectors/registry.hpp"
#include "flow/jobs/file_job.hpp"
#include "flow/jobs/file_source.hpp"
#include "flow/pipeline.hpp"

namespace hitweave {

std::string_view version() { return HITWEAVE_VERSION; }

struct Reconstructor::Parts : flow::Pipeline {
  using Pipeline::Pipeline;
};

Reconstructor::Reconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : parts_(new Parts{detector_named(detector), conditions, compute::open_devices(options), options}) {}

Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;
Reconstructor::~Reconstructor() = default;

const Tables& Reconstructor::run(const Batch& batch) { return parts_->run(batch); }
void Reconstructor::run(Source& source, Sink& sink) { parts_->run(source, sink); }
const Tables& Reconstructor::push(std::span<const ColumnView> hits) { return parts_->push(hits, false); }
const Tables& Reconstructor::finish() { return parts_->push({}, true); }
DeviceTables Reconstructor::enqueue(const DeviceBatch& batch, NativeQueue queue) {
  return parts_->enqueue(batch, queue);
}
Tables Reconstructor::take_result(Tables spare) { return parts_->take_result(std::move(spare)); }
void Reconstructor::set_conditions(const Conditions& conditions) { parts_->set_conditions(conditions); }
const Conditions& Reconstructor::conditions() const { return parts_->conditions(); }
const StreamTiming& Reconstructor::stream_timing() const { return parts_->stream_timing(); }

std::unique_ptr<Source> Reconstructor::open_files(const std::vector<std::string>& inputs) {
  flow::FileInputs files{inputs};
  files.is_hashed = false;
  return std::make_unique<flow::FileSource>(files, *parts_);
}

Health Reconstructor::run_files(const std::vector<std::string>& inputs, const std::string& output) {
  return flow::reconstruct_files({{inputs}, output}, *parts_).monitor().health();
}

Health Reconstructor::health() const {
  HealthMonitor monitor = parts_->last_plan().unused_monitor;
  monitor.add(parts_->result());
  return monitor.health();
}

Memory Reconstructor::input_memory() const { return parts_->host_memory(); }
const DeviceInfo& Reconstructor::device() const { return parts_->devices().front(); }
const std::vector<DeviceInfo>& Reconstructor::devices() const { return parts_->devices(); }
std::vector<std::string> Reconstructor::device_failures() const { return parts_->device_failures(); }
int Reconstructor::threads() const { return parts_->kernel_threads(); }
std::size_t Reconstructor::working_memory() const { return parts_->working_memory(); }

std::vector<double> Reconstructor::time_on_device(const Batch& batch, int passes) {
  return parts_->time_on_device(batch, passes);
}

std::vector<StageTime> Reconstructor::time_stages(const Batch& batch) { return parts_->time_stages(batch); }

}  // namespace hitweave
