#include <gmock/gmock.h>

#include <semaphore>
#include <set>

#include "hitweave/async.hpp"
#include "support/ends.hpp"
#include "support/files.hpp"
#include "support/on_form.hpp"
#include "support/simulated_device.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using SourceToSink = OnForm;
HITWEAVE_ON_EVERY_FORM(SourceToSink);

TEST_P(SourceToSink, GivesTheResultOfOneBatch) {
  io::EventBatch hits = batch_with_rows(form(), 30000);
  const Batch batch = hits.view();
  const Tables expected = on_cpu().run(batch);
  for (const int threads : {1, 0}) {
    PartsOf source(batch, 9);
    Joined sink;
    on_cpu({.threads = threads}).run(source, sink);
    EXPECT_TRUE(same_bits(sink.tables, expected));
  }
}

class Ends : public testing::Test {
 protected:
  const Form& form_ = form_named("ft");
  io::EventBatch hits_ = form_.batch_of(form_.simulate(1, 12));
  const Batch batch_ = hits_.view();
  DeviceState state_;
  flow::Pipeline pipeline_ = pipeline_on(form_, {simulated_device(state_)});
};

TEST_F(Ends, ADeviceWorksOnSeveralBatchesAtOnce) {
  // Each of these batches is one slice, which the device takes long to end.
  state_.busy_polls = 200000;
  state_.most_busy_queues = 0;
  PartsOf source(batch_, 3);
  Joined sink;
  pipeline_.run(source, sink);
  EXPECT_GT(state_.most_busy_queues, 1);
}

/// Gives one batch, and then waits until it is told to end.
struct WaitingSource : PartsOf {
  using PartsOf::PartsOf;
  std::binary_semaphore may_end{0};

  std::optional<Input> next() override {
    std::optional<Input> input = PartsOf::next();
    if (!input) may_end.acquire();
    return input;
  }
  void interrupt() override { may_end.release(); }
};

template <class Take>
struct SinkOf : Sink {
  explicit SinkOf(Take own) : action(own) {}
  void take(Output output) override { action(std::move(output)); }
  Take action;
};

TEST_F(Ends, ASourceThatWaitsHoldsNoResultBack) {
  WaitingSource source(batch_, 1);
  std::size_t events = 0;
  SinkOf sink([&](const Output& output) {
    events += output.tables["events"].rows();
    source.may_end.release();
  });
  Reconstructor("ft", form_.conditions(), {Backend::cpu, 0, 1}).run(source, sink);
  EXPECT_EQ(events, 12);
}

TEST_F(Ends, ASinkThatThrowsEndsTheRunAndLeavesThePipelineSound) {
  WaitingSource source(batch_, 6);
  SinkOf sink([](const Output& /*output*/) { throw InputError("the disk is full"); });
  EXPECT_REFUSAL(pipeline_.run(source, sink), "the disk is full");
  EXPECT_TRUE(same_bits(pipeline_.run(batch_), Reconstructor("ft", form_.conditions(), {Backend::cpu}).run(batch_)));
}

TEST_F(Ends, ASourceThatThrowsHasItsEarlierBatchesDelivered) {
  struct Breaking : PartsOf {
    using PartsOf::PartsOf;
    std::optional<Input> next() override {
      if (std::optional<Input> input = PartsOf::next()) return input;
      throw InputError("the link is down");
    }
  } source(batch_, 4);
  Joined sink;
  EXPECT_REFUSAL(pipeline_.run(source, sink), "the link is down");
  EXPECT_EQ(sink.tables["events"].rows(), 12);
}

TEST_F(Ends, ADroppedResultsMemoryServesTheNext) {
  AsyncReconstructor reconstructor("ft", form_.conditions(), {Backend::cpu});
  const auto addresses = [&] {
    const Tables result = reconstructor.submit(batch_).get();
    std::set<const void*> all;
    for (const Table& table : result.tables) {
      for (const Column& column : table.columns) all.insert(column.data());
    }
    return all;
  };
  addresses();
  std::set<const void*> seen;
  for (int pass = 0; pass < 20; ++pass) seen.merge(addresses());
  EXPECT_LE(seen.size(), 3 * addresses().size());
}

}  // namespace
}  // namespace hitweave::test
