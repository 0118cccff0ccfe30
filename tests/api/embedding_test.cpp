#include <gmock/gmock.h>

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

TEST(EmbeddingStreams, ConditionsWaitForTheEndOfAStream) {
  stt::Reconstructor reconstructor(stt::default_conditions(), {.backend = Backend::cpu});
  const std::vector<std::int32_t> straws{1};
  const std::vector<double> times{10};
  reconstructor.push({straws, times});
  EXPECT_REFUSAL(reconstructor.set_conditions(stt::default_conditions()), "finish the stream");
  EXPECT_EQ(reconstructor.finish()["events"]["n_hits"].integer(0), 1);
  reconstructor.set_conditions(stt::default_conditions());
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
