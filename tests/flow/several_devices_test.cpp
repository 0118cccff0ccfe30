// The devices here are simulated, so that they can be slow or fail.

#include <gmock/gmock.h>

#include "support/ends.hpp"
#include "support/on_form.hpp"
#include "support/simulated_device.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

class SeveralDevices : public OnForm {
 protected:
  /// The least cap of its kind that works, which makes many slices of few hits.
  Options with_small_slices() {
    for (std::size_t cap = 1 << 20;; cap += cap / 2) {
      try {
        on_cpu({.threads = 1, .memory_bytes = cap}).run(batch_);
        return {.memory_bytes = 4 * cap};
      } catch (const Error& /*too_low*/) {
        if (cap > 1 << 30) throw;
      }
    }
  }

  io::EventBatch hits_ = batch_with_rows(form(), form().is_stream() ? 60000 : 20000);
  const Batch batch_ = hits_.view();
  const Tables expected_ = on_cpu({.threads = 1}).run(batch_);
};
HITWEAVE_ON_EVERY_FORM(SeveralDevices);

TEST_P(SeveralDevices, OfUnequalSpeedGiveOneDevicesBits) {
  DeviceState fast;
  DeviceState slow{.busy_polls = 300};
  flow::Pipeline pipeline = pipeline_on(form(), {simulated_device(slow), simulated_device(fast)}, with_small_slices());
  const std::size_t constants = fast.bytes_copied;
  // Which device gets a slice is a race, so this goes on until both have had one.
  for (int pass = 0; pass < 2 || std::min(slow.bytes_copied, fast.bytes_copied) == constants; ++pass) {
    ASSERT_LT(pass, 200);
    EXPECT_TRUE(same_bits(pipeline.run(batch_), expected_));
    PartsOf source(batch_, 7);
    Joined sink;
    pipeline.run(source, sink);
    EXPECT_TRUE(same_bits(sink.tables, expected_));
  }
  EXPECT_THAT(pipeline.device_failures(), testing::IsEmpty());
}

TEST_P(SeveralDevices, GoOnWithoutOneThatFails) {
  const Options options = with_small_slices();
  for (const std::size_t calls : {0, 3, 7, 12, 30, 70}) {
    DeviceState frail;
    DeviceState slow{.busy_polls = 50};
    {
      flow::Pipeline pipeline = pipeline_on(form(), {simulated_device(frail), simulated_device(slow)}, options);
      frail.breaks_at_call = frail.calls + calls;
      for (int pass = 0; pipeline.device_failures().empty(); ++pass) {
        ASSERT_LT(pass, 200);
        PartsOf source(batch_, 3);
        Joined sink;
        pipeline.run(source, sink);
        EXPECT_TRUE(same_bits(sink.tables, expected_));
      }
      EXPECT_THAT(pipeline.device_failures(), testing::ElementsAre(testing::HasSubstr("fell off the bus")));
      if (calls == 0) {
        pipeline.set_conditions(form().conditions());
        EXPECT_TRUE(same_bits(pipeline.run(batch_), expected_));
        slow.breaks_at_call = 0;
        EXPECT_THAT([&] { pipeline.run(batch_); },
                    testing::ThrowsMessage<Error>(testing::HasSubstr("fell off the bus")));
      }
    }
    EXPECT_EQ(frail.held + slow.held, 0);
  }
}

TEST_P(SeveralDevices, MayBeTheSameOneTwice) {
  Reconstructor twice = on_cpu({.devices = {0, 0}});
  EXPECT_EQ(twice.devices().size(), 2);
  EXPECT_TRUE(same_bits(twice.run(batch_), expected_));
}

}  // namespace
}  // namespace hitweave::test
