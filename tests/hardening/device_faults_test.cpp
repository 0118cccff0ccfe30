#include <gmock/gmock.h>

#include <mutex>

#include "api/runner.hpp"
#include "compute/cpu/host_device.hpp"
#include "support/on_form.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

constexpr std::size_t kNever = ~std::size_t{0};

/// What a simulated device has left, and when it breaks. It outlives the device, to show what was not given back.
struct Health {
  std::size_t capacity = kNever;
  std::size_t breaks_at_call = kNever;
  std::size_t calls = 0, held = 0, peak = 0, refusals = 0;
  std::mutex mutex = {};

  /// As on a GPU, every call after a failure fails too.
  void call() {
    const std::scoped_lock lock(mutex);
    if (calls++ >= breaks_at_call) throw Error("the device fell off the bus");
  }
};

class FrailStream : public compute::HostStream {
 public:
  explicit FrailStream(Health& health) : health_(health) {}
  void copy(void* to, const void* from, std::size_t bytes) override {
    health_.call();
    HostStream::copy(to, from, bytes);
  }
  void wait() override { health_.call(); }

 private:
  Health& health_;
};

/// The CPU's kernels behind the interface of a GPU, or of the CPU itself.
class FrailDevice : public compute::HostDevice {
 public:
  FrailDevice(const compute::Device& cpu, Health& health, bool as_gpu)
      : HostDevice(cpu.info(), cpu.target()), health_(health), as_gpu_(as_gpu) {}

  [[nodiscard]] bool runs_on_host() const override { return !as_gpu_; }

  std::unique_ptr<compute::Stream> make_stream() override {
    health_.call();
    return std::make_unique<FrailStream>(health_);
  }

  compute::DeviceMemory allocate(std::size_t bytes) override {
    health_.call();
    const std::scoped_lock lock(health_.mutex);
    if (health_.held + bytes > health_.capacity) {
      ++health_.refusals;
      throw compute::OutOfMemory(info(), bytes);
    }
    health_.held += bytes;
    health_.peak = std::max(health_.peak, health_.held);
    const compute::DeviceMemory memory = HostDevice::allocate(bytes);
    return {memory.get(), [memory, bytes, &health = health_](std::byte* /*own*/) {
              const std::scoped_lock returning(health.mutex);
              health.held -= bytes;
            }};
  }

 private:
  Health& health_;
  bool as_gpu_;
};

class DeviceFaults : public OnForm {
 protected:
  static Runner runner_with(Health& health, bool as_gpu, std::size_t cap = 0) {
    return {*form().detector,
            form().conditions(),
            std::make_unique<FrailDevice>(*compute::open_device({Backend::cpu}), health, as_gpu),
            {.memory_bytes = cap}};
  }
};
HITWEAVE_ON_EVERY_FORM(DeviceFaults);

TEST_P(DeviceFaults, TooLittleMemoryGivesSmallerSlicesAndTheSameResult) {
  io::EventBatch batch = form().batch_of(form().simulate(1, form().is_stream() ? 1500 : 60));
  for (const bool as_gpu : {true, false}) {
    Health roomy;
    Runner plenty = runner_with(roomy, as_gpu);
    const std::size_t constants = roomy.held;
    const Tables& expected = plenty.run(batch.view());

    // On a busy machine fewer threads may take work, and need less. The room then shrinks until it is too little.
    std::size_t refusals = 0;
    for (std::size_t room = (roomy.peak - constants) * 2 / 5; room > 0 && refusals == 0; room = room * 3 / 4) {
      Health tight{.capacity = constants + room};
      Runner runner = runner_with(tight, as_gpu);
      for (int pass = 0; pass < 2; ++pass) EXPECT_TRUE(same_bits(runner.run(batch.view()), expected));
      refusals = tight.refusals;
    }
    EXPECT_GT(refusals, 0);
  }
}

TEST_P(DeviceFaults, AnEventThatNothingHoldsIsAnErrorAndTheNextRunsWell) {
  io::EventBatch batch = form().batch_of(form().simulate(2, 3));
  Reconstructor plain = on_cpu();
  for (const bool as_gpu : {true, false}) {
    Health health;
    Runner runner = runner_with(health, as_gpu);
    health.capacity = health.held + 1000;
    EXPECT_THAT([&] { runner.run(batch.view()); }, testing::ThrowsMessage<Error>(testing::HasSubstr("out of memory")));
    health.capacity = kNever;
    EXPECT_TRUE(same_bits(runner.run(batch.view()), plain.run(batch.view())));
  }
}

TEST_P(DeviceFaults, TheCapHoldsWhileSizesChange) {
  std::vector<HitRows> events = form().simulate(3, form().is_stream() ? 600 : 12);
  HitRows heap;
  for (const HitRows& rows : events) heap.insert(heap.end(), rows.begin(), rows.end());
  io::EventBatch usual = form().batch_of(events);
  if (!form().is_stream()) events.insert(events.begin() + 5, heap);
  io::EventBatch with_heap = form().batch_of(events);
  Reconstructor plain = on_cpu();
  for (const bool as_gpu : {true, false}) {
    int fitted = 0;
    for (std::size_t cap = 1 << 18; fitted < 3; cap += cap / 2) {
      Health health;
      Runner runner = runner_with(health, as_gpu, cap);
      const std::size_t constants = health.held;
      try {
        for (io::EventBatch* batch : {&usual, &with_heap, &usual, &with_heap})
          EXPECT_TRUE(same_bits(runner.run(batch->view()), plain.run(batch->view())));
        ++fitted;
      } catch (const Error& refusal) {
        ASSERT_THAT(refusal.what(), testing::HasSubstr("memory cap"));
        ASSERT_LT(cap, 1 << 28);
      }
      EXPECT_LE(health.peak - constants, cap);
    }
  }
}

TEST_P(DeviceFaults, AFailingCallIsAnErrorWhereverItComes) {
  io::EventBatch batch = form().batch_of(form().simulate(4, 2));
  Health counted;
  Runner sound = runner_with(counted, true);
  const std::size_t to_start = counted.calls;
  const Tables& expected = sound.run(batch.view());
  for (std::size_t call = 0; call < counted.calls; call += 1 + call / 8) {
    Health health{.breaks_at_call = call};
    const auto fails = testing::ThrowsMessage<Error>(testing::HasSubstr("fell off the bus"));
    if (call < to_start) {
      EXPECT_THAT([&] { runner_with(health, true); }, fails);
    } else {
      Runner runner = runner_with(health, true);
      for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THAT([&] { runner.run(batch.view()); }, fails);
      // Every other one is left broken for its destructor.
      if (call % 2 == 0) {
        health.breaks_at_call = kNever;
        EXPECT_TRUE(same_bits(runner.run(batch.view()), expected));
      }
    }
    EXPECT_EQ(health.held, 0);
  }
}

}  // namespace
}  // namespace hitweave::test
