#include <dlfcn.h>
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "core/stop.hpp"
#include "detectors/registry.hpp"
#include "hitweave/async.hpp"
#include "hitweave/hitweave.h"
#include "hitweave/stt.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"
#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

using testing::HasSubstr;

using Embedding = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(Embedding);

TEST_P(Embedding, NewConditionsGiveWhatANewReconstructorWould) {
  const TpcEvent event = perfect_hits({pion(3, 30, 0.2)});
  const Conditions reversed = tpc_conditions({{"field.bz_t", 0.25}});
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  EXPECT_EQ(run_tpc(reconstructor, {event})["tracks"]["charge"].integer(0), 1);
  reconstructor.set_conditions(reversed);
  EXPECT_REFUSAL(reconstructor.set_conditions(tpc_conditions({{"layout", std::string("none")}})), "layout must be");
  EXPECT_TRUE(same_bits(run_tpc(reconstructor, {event}), run_tpc({event}, reversed, options())));
}

TEST_P(Embedding, ATakenResultOutlivesLaterRunsAndLendsItsMemory) {
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  const Tables copy = run_tpc(reconstructor, {perfect_hits({pion(3, 30, 0.2)})});
  Tables taken = reconstructor.take_result({{{"other", {}}}});
  run_tpc(reconstructor, {perfect_hits({pion(-2, 50, 0.4)})});
  EXPECT_TRUE(same_bits(taken, copy));

  const void* memory = taken["tracks"]["pt_gev"].data();
  EXPECT_EQ(reconstructor.take_result(std::move(taken))["tracks"]["charge"].integer(0), -1);
  run_tpc(reconstructor, {perfect_hits({pion(3, 30, 0.2)})});
  EXPECT_EQ(reconstructor.take_result()["tracks"]["pt_gev"].data(), memory);
}

TEST_P(Embedding, WorkThatIsStoppedLeavesTheReconstructorSound) {
  const TpcEvent event = perfect_hits({pion(3, 30, 0.2)});
  tpc::Reconstructor reconstructor(tpc_conditions(), options());
  {
    const std::atomic<bool> must_stop = true;
    const StopScope scope(&must_stop);
    EXPECT_THROW(run_tpc(reconstructor, {event}), Error);
  }
  EXPECT_TRUE(same_bits(run_tpc(reconstructor, {event}), run_tpc({event}, tpc_conditions(), options())));
}

TEST_P(Embedding, TheCallersCudaContextStaysCurrent) {
  if (GetParam().backend != Backend::cuda) GTEST_SKIP() << "this is for CUDA";
  const auto get_current =
      reinterpret_cast<int (*)(void**)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"));
  // A new thread has none, and so any that is left over shows.
  std::thread([&, own_options = options()] {
    const auto current = [&] {
      void* context = nullptr;
      EXPECT_EQ(get_current(&context), 0);
      return context;
    };
    {
      tpc::Reconstructor reconstructor(tpc_conditions(), own_options);
      Column("pinned", Type::int32, reconstructor.input_memory()).resize(100);
      EXPECT_EQ(run_tpc(reconstructor, {perfect_hits({pion(3, 30, 0.2)})})["tracks"].rows(), 1);
      EXPECT_EQ(current(), nullptr);
    }
    EXPECT_EQ(current(), nullptr);
  }).join();
}

TEST(EmbeddingHealth, IsOfferedAndNeverThrown) {
  EXPECT_REFUSAL(tpc::Reconstructor(tpc::default_conditions(), {Backend::cpu}), "the field must be stated");
  const std::vector<TpcEvent> events = events_of(simulate_tpc(3, {{"field.bz_t", 0.0}}));
  tpc::Reconstructor reconstructor(tpc_conditions(), {Backend::cpu});
  EXPECT_EQ(reconstructor.health().verdict, Verdict::unjudged);
  run_tpc(reconstructor, events);
  const Health whole = reconstructor.health();
  EXPECT_EQ(whole.verdict, Verdict::unhealthy);
  EXPECT_GT(whole.figures.at("straight_tracks"), 0.4);

  HealthMonitor monitor("tpc", reconstructor.conditions().settings);
  for (const TpcEvent& event : events) monitor.add(run_tpc(reconstructor, {event}));
  EXPECT_EQ(monitor.health().figures, whole.figures);
  EXPECT_EQ(monitor.health().findings, whole.findings);
}

TEST(EmbeddingInC, HealthIsACodeOfItsOwn) {
  hitweave_reconstructor* own = nullptr;
  hitweave_error error;
  const hitweave_options on_cpu{"cpu", 0, 1, 0};
  EXPECT_EQ(hitweave_create("ft", nullptr, &on_cpu, &own, &error), HITWEAVE_BAD_INPUT);
  ASSERT_EQ(hitweave_create("ft", "beam.momentum_gev = 8.9", &on_cpu, &own, &error), HITWEAVE_OK);
  std::vector<std::uint32_t> offsets(1001);
  std::iota(offsets.begin(), offsets.end(), 0);
  const std::vector<std::int32_t> straws(1000, 40);
  const std::vector<float> radii(1000, 0.1F);
  const std::vector<hitweave_column> noise{{"straw", HITWEAVE_INT32, straws.data(), 1000},
                                           {"radius_cm", HITWEAVE_FLOAT32, radii.data(), 1000}};
  EXPECT_EQ(hitweave_run(own, offsets.data(), 1000, noise.data(), 2, &error), HITWEAVE_OK);
  double on_tracks = 1;
  EXPECT_EQ(hitweave_health(own, &on_tracks, &error), HITWEAVE_UNHEALTHY);
  EXPECT_EQ(on_tracks, 0);
  EXPECT_THAT(error.message, HasSubstr("are on tracks"));
  hitweave_destroy(own);
}

TEST(EmbeddingStreams, ConditionsWaitForTheEndOfAStream) {
  stt::Reconstructor reconstructor(conditions_of(detector_named("stt"), {}), {.backend = Backend::cpu});
  const std::vector<std::int32_t> straws{1};
  const std::vector<double> times{10};
  reconstructor.push({straws, times});
  EXPECT_REFUSAL(reconstructor.set_conditions(conditions_of(detector_named("stt"), {})), "finish the stream");
  EXPECT_EQ(reconstructor.finish()["events"]["n_hits"].integer(0), 1);
  reconstructor.set_conditions(conditions_of(detector_named("stt"), {}));
}

const std::vector<std::uint32_t> kOffsets{0, 2};
const std::vector<std::int32_t> kPlaces{4, 9};

TEST(EmbeddingAsync, AFailureReachesOnlyItsOwnFuture) {
  const std::span<const std::int32_t> places = kPlaces;
  std::future<Tables> last;
  {
    AsyncReconstructor reconstructor("velo", default_conditions("velo"), {.backend = Backend::cpu});
    auto broken = reconstructor.submit({kOffsets, std::vector<ColumnView>{{"sensor", places}}});
    last =
        reconstructor.submit({kOffsets, std::vector<ColumnView>{{"sensor", places}, {"col", places}, {"row", places}}});
    EXPECT_REFUSAL(broken.get(), "has no column col");
  }
  EXPECT_THAT(numbers(last.get()["clusters"]["sensor"]), testing::ElementsAre(4, 9));
}

TEST(EmbeddingInC, FailuresAreCodesWithMessages) {
  hitweave_reconstructor* own = nullptr;
  hitweave_error error;
  const hitweave_options on_cpu{"cpu", 0, 1, 0};
  EXPECT_EQ(hitweave_create("velo", "metod = 'mask'", &on_cpu, &own, &error), HITWEAVE_BAD_INPUT);
  EXPECT_THAT(error.message, HasSubstr("the nearest is method"));
  EXPECT_EQ(hitweave_create(nullptr, nullptr, nullptr, &own, nullptr), HITWEAVE_BAD_INPUT);
  EXPECT_EQ(own, nullptr);
  ASSERT_EQ(hitweave_create("velo", nullptr, &on_cpu, &own, &error), HITWEAVE_OK);

  std::vector<hitweave_column> pixels;
  for (const char* name : {"sensor", "col", "row"}) pixels.push_back({name, HITWEAVE_INT32, kPlaces.data(), 2});
  hitweave_column found{};
  EXPECT_EQ(hitweave_set_conditions(own, "method = 'mask'", &error), HITWEAVE_OK);
  EXPECT_EQ(hitweave_run(own, kOffsets.data(), 1, pixels.data(), 3, &error), HITWEAVE_OK);
  EXPECT_EQ(hitweave_result(own, "clusters", "x_mm", &found, &error), HITWEAVE_OK);
  EXPECT_EQ(found.size, 2);
  EXPECT_EQ(found.type, HITWEAVE_FLOAT32);

  pixels[1].type = 77;
  EXPECT_EQ(hitweave_run(own, kOffsets.data(), 1, pixels.data(), 3, &error), HITWEAVE_BAD_INPUT);
  EXPECT_THAT(error.message, HasSubstr("col has the unknown type 77"));
  EXPECT_EQ(hitweave_result(own, "clusters", "x_mm", &found, &error), HITWEAVE_BAD_INPUT);
  hitweave_destroy(own);
}

}  // namespace
}  // namespace hitweave::test
