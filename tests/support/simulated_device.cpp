#include "support/simulated_device.hpp"

#include "compute/cpu/host_device.hpp"

namespace hitweave::test {
namespace {

class SimulatedQueue : public compute::HostQueue {
 public:
  explicit SimulatedQueue(DeviceState& state) : state_(state) {}

  void copy(void* to, const void* from, std::size_t bytes) override {
    state_.call();
    HostQueue::copy(to, from, bytes);
    const std::scoped_lock lock(state_.mutex);
    state_.bytes_copied += bytes;
    if (!std::exchange(is_busy_, true))
      state_.most_busy_queues = std::max(state_.most_busy_queues, ++state_.busy_queues);
    polls_left_ = state_.busy_polls;
  }

  void wait() override {
    state_.call();
    const std::scoped_lock lock(state_.mutex);
    if (std::exchange(is_busy_, false)) --state_.busy_queues;
  }

  bool is_idle() override {
    if (polls_left_ == 0) return Queue::is_idle();
    --polls_left_;
    return false;
  }

 private:
  DeviceState& state_;
  std::size_t polls_left_ = 0;
  bool is_busy_ = false;
};

class SimulatedDevice : public compute::HostDevice {
 public:
  SimulatedDevice(const compute::Device& cpu, DeviceState& state, bool as_gpu)
      : HostDevice(cpu.info(), cpu.target()), state_(state), as_gpu_(as_gpu) {}

  [[nodiscard]] bool runs_on_host() const override { return !as_gpu_; }

  std::unique_ptr<compute::Queue> make_queue() override {
    state_.call();
    return std::make_unique<SimulatedQueue>(state_);
  }

  compute::DeviceMemory allocate(std::size_t bytes) override {
    state_.call();
    const std::scoped_lock lock(state_.mutex);
    if (state_.held + bytes > state_.capacity) {
      ++state_.refusals;
      throw compute::OutOfMemory(info(), bytes);
    }
    state_.held += bytes;
    state_.peak = std::max(state_.peak, state_.held);
    const compute::DeviceMemory memory = HostDevice::allocate(bytes);
    return {memory.get(), [memory, bytes, &state = state_](std::byte* /*own*/) {
              const std::scoped_lock returning(state.mutex);
              state.held -= bytes;
            }};
  }

 private:
  DeviceState& state_;
  bool as_gpu_;
};

}  // namespace

void DeviceState::call() {
  const std::scoped_lock lock(mutex);
  if (calls++ >= breaks_at_call) throw Error("the device fell off the bus");
}

std::shared_ptr<compute::Device> simulated_device(DeviceState& state, bool as_gpu) {
  return std::make_shared<SimulatedDevice>(*compute::open_devices({Backend::cpu}).front(), state, as_gpu);
}

flow::Pipeline pipeline_on(const Form& form, const compute::Devices& devices, const Options& options) {
  return {*form.detector, form.conditions(), devices, options};
}

io::EventBatch batch_with_rows(const Form& form, std::size_t rows) {
  std::vector<HitRows> events = form.simulate(5, form.is_stream() ? static_cast<int>(rows / 10) : 10);
  std::size_t held = form.batch_of(events).hits.rows();
  for (std::size_t next = 0; held < rows && !form.is_stream(); ++next)
    held += events.emplace_back(HitRows(events[next])).size();
  return form.batch_of(events);
}

}  // namespace hitweave::test
