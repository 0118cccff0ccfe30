#include "hitweave/reconstructor.hpp"

#include "api/detectors.hpp"
#include "api/runner.hpp"

namespace hitweave {

std::string_view version() { return HITWEAVE_VERSION; }

struct Reconstructor::Parts : Runner {
  using Runner::Runner;
};

Reconstructor::Reconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : parts_(new Parts{detector_named(detector), conditions, compute::open_device(options), options}) {}

Reconstructor::Reconstructor(Reconstructor&& other) noexcept = default;
Reconstructor& Reconstructor::operator=(Reconstructor&& other) noexcept = default;
Reconstructor::~Reconstructor() = default;

const Tables& Reconstructor::run(const Batch& batch) { return parts_->run(batch); }
const Tables& Reconstructor::push(std::span<const ColumnView> hits) { return parts_->push(hits); }
const Tables& Reconstructor::finish() { return parts_->finish(); }
Tables Reconstructor::take_result(Tables spare) { return parts_->executor().take_result(std::move(spare)); }
void Reconstructor::set_conditions(const Conditions& conditions) { parts_->set_conditions(conditions); }
const Conditions& Reconstructor::conditions() const { return parts_->conditions(); }
const StreamTiming& Reconstructor::stream_timing() const { return parts_->stream_timing(); }

Health Reconstructor::health() const {
  HealthMonitor monitor(parts_->detector().name, conditions().settings);
  monitor.add(parts_->executor().result());
  return monitor.health();
}

Memory Reconstructor::input_memory() const { return parts_->device().host_memory(); }
const DeviceInfo& Reconstructor::device() const { return parts_->device().info(); }
int Reconstructor::threads() const { return parts_->executor().threads(); }
std::size_t Reconstructor::working_memory() const { return parts_->executor().bytes_held(); }

std::vector<double> Reconstructor::time_on_device(const Batch& batch, int passes) {
  return parts_->executor().time_on_device(parts_->portions_of(batch), passes);
}

std::vector<StageTime> Reconstructor::time_stages(const Batch& batch) {
  return parts_->executor().time_stages(parts_->portions_of(batch));
}

}  // namespace hitweave
