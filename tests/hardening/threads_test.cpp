// Everything that runs on several threads. `make test-threads` runs these under ThreadSanitizer.

#include <future>

#include "hitweave/async.hpp"
#include "support/command.hpp"
#include "support/ends.hpp"
#include "support/on_form.hpp"
#include "support/simulated_device.hpp"
#include "support/tables.hpp"
#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

class Threads : public OnForm {
 protected:
  /// This makes several slices for each thread.
  io::EventBatch hits_ = batch_with_rows(form(), 40000);
  const Batch batch_ = hits_.view();
  const Tables expected_ = on_cpu({.threads = 1}).run(batch_);
};
HITWEAVE_ON_EVERY_FORM(Threads);

TEST_P(Threads, ShareOneBatchWithAndWithoutACap) {
  for (const std::size_t cap : {0, form().is_stream() ? 200 << 20 : 4 << 20})
    EXPECT_TRUE(same_bits(on_cpu({.memory_bytes = cap}).run(batch_), expected_));
}

TEST_P(Threads, RunReconstructorsSideBySideAndAsynchronously) {
  auto beside = std::async(std::launch::async, [&, &own = form()]() -> Tables {
    return Reconstructor(own.detector->name, own.conditions(), {Backend::cpu}).run(batch_);
  });
  AsyncReconstructor queued(form().detector->name, form().conditions(1), {Backend::cpu});
  std::future<void> changed = queued.set_conditions(form().conditions());
  std::future<Tables> submitted = queued.submit(batch_);
  EXPECT_TRUE(same_bits(beside.get(), expected_));
  EXPECT_TRUE(same_bits(submitted.get(), expected_));
  changed.get();
}

TEST_P(Threads, FeedSeveralDevicesOfWhichOneFails) {
  DeviceState frail;
  DeviceState slow{.busy_polls = 20};
  DeviceState on_host;
  flow::Pipeline pipeline =
      pipeline_on(form(), {simulated_device(frail), simulated_device(slow), simulated_device(on_host, false)});
  frail.breaks_at_call = frail.calls + 9;
  PartsOf source(batch_, 8);
  Joined sink;
  pipeline.run(source, sink);
  EXPECT_TRUE(same_bits(sink.tables, expected_));
}

TEST(ThreadsOfOneEvent, ShareTheKernelsOfTheTpc) {
  const std::vector<TpcEvent> events = events_of(simulate_tpc(1, {{"simulate.scale", 6.0}}));
  ASSERT_GT(events.front().size(), 1 << 15);
  const Tables expected = run_tpc(events, tpc_conditions(), {.backend = Backend::cpu, .threads = 1});
  EXPECT_GT(expected["tracks"].rows(), 100);
  EXPECT_TRUE(same_bits(run_tpc(events, tpc_conditions(), {.backend = Backend::cpu, .threads = 4}), expected));
}

using ThreadsOfTheCommand = Command;

TEST_F(ThreadsOfTheCommand, ReadReconstructAndWriteAtOnce) {
  for (const std::string sample : {"ft -n 500", "stt -n 500 --set simulate.stream=true", "velo -n 12"}) {
    const std::string detector = sample.substr(0, sample.find(' '));
    const std::string reco = "reco " + detector + " sample --backend cpu ";
    ok("simulate " + sample + " -o sample");
    ok(reco + "-o one --threads 1");
    ok(reco + "-o all");
    ok(reco + "-o small.h5 --batch " + (detector == "stt" ? "3000" : "3"));
    ok("compare one all");
    ok("compare one small.h5");
  }
}

}  // namespace
}  // namespace hitweave::test
