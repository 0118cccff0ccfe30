#include <gmock/gmock.h>

#include "support/on_form.hpp"
#include "support/simulated_device.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

class DeviceFaults : public OnForm {
 protected:
  static flow::Pipeline pipeline_with(DeviceState& state, bool as_gpu, std::size_t cap = 0) {
    return pipeline_on(form(), {simulated_device(state, as_gpu)}, {.memory_bytes = cap});
  }
};
HITWEAVE_ON_EVERY_FORM(DeviceFaults);

TEST_P(DeviceFaults, TooLittleMemoryGivesSmallerSlicesAndTheSameResult) {
  io::EventBatch batch = form().batch_of(form().simulate(1, form().is_stream() ? 1500 : 60));
  for (const bool as_gpu : {true, false}) {
    DeviceState roomy;
    flow::Pipeline plenty = pipeline_with(roomy, as_gpu);
    const std::size_t constants = roomy.held;
    const Tables& expected = plenty.run(batch.view());

    // On a busy machine fewer threads may take work, and need less. The room then shrinks until it is too little.
    std::size_t refusals = 0;
    for (std::size_t room = (roomy.peak - constants) * 2 / 5; room > 0 && refusals == 0; room = room * 3 / 4) {
      DeviceState tight{.capacity = constants + room};
      flow::Pipeline pipeline = pipeline_with(tight, as_gpu);
      for (int pass = 0; pass < 2; ++pass) EXPECT_TRUE(same_bits(pipeline.run(batch.view()), expected));
      refusals = tight.refusals;
    }
    EXPECT_GT(refusals, 0);
  }
}

TEST_P(DeviceFaults, AnEventThatNothingHoldsIsAnErrorAndTheNextRunsWell) {
  io::EventBatch batch = form().batch_of(form().simulate(2, 3));
  Reconstructor plain = on_cpu();
  for (const bool as_gpu : {true, false}) {
    DeviceState state;
    flow::Pipeline pipeline = pipeline_with(state, as_gpu);
    state.capacity = state.held + 1000;
    EXPECT_THAT([&] { pipeline.run(batch.view()); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("out of memory")));
    state.capacity = kNever;
    EXPECT_TRUE(same_bits(pipeline.run(batch.view()), plain.run(batch.view())));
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
      DeviceState state;
      flow::Pipeline pipeline = pipeline_with(state, as_gpu, cap);
      const std::size_t constants = state.held;
      try {
        for (io::EventBatch* batch : {&usual, &with_heap, &usual, &with_heap})
          EXPECT_TRUE(same_bits(pipeline.run(batch->view()), plain.run(batch->view())));
        ++fitted;
      } catch (const Error& refusal) {
        ASSERT_THAT(refusal.what(), testing::HasSubstr("memory cap"));
        ASSERT_LT(cap, 1 << 28);
      }
      EXPECT_LE(state.peak - constants, cap);
    }
  }
}

TEST_P(DeviceFaults, AFailingCallIsAnErrorWhereverItComes) {
  io::EventBatch batch = form().batch_of(form().simulate(4, 2));
  DeviceState counted;
  flow::Pipeline sound = pipeline_with(counted, true);
  const std::size_t to_start = counted.calls;
  const Tables& expected = sound.run(batch.view());
  for (std::size_t call = 0; call < counted.calls; call += 1 + call / 8) {
    DeviceState state{.breaks_at_call = call};
    const auto fails = testing::ThrowsMessage<Error>(testing::HasSubstr("fell off the bus"));
    if (call < to_start) {
      EXPECT_THAT([&] { pipeline_with(state, true); }, fails);
    } else {
      flow::Pipeline pipeline = pipeline_with(state, true);
      for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THAT([&] { pipeline.run(batch.view()); }, fails);
      // Every other one is left broken for its destructor.
      if (call % 2 == 0) {
        state.breaks_at_call = kNever;
        EXPECT_TRUE(same_bits(pipeline.run(batch.view()), expected));
      }
    }
    EXPECT_EQ(state.held, 0);
  }
}

}  // namespace
}  // namespace hitweave::test
