#include <gmock/gmock.h>

#include "core/keys.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/simulated_device.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

Tables only(const Tables& result, const std::string& table) { return {{result["events"], result[table]}}; }

using ChosenTables = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(ChosenTables);

TEST_P(ChosenTables, AreThoseOfTheWholeResultAndHaveItsHealth) {
  for (const Form& form : all_forms()) {
    io::EventBatch hits = form.batch_of(form.simulate(3, form.is_stream() ? 40 : 2));
    Reconstructor whole(form.detector->name, form.conditions(), {Backend::cpu});
    const Tables& expected = whole.run(hits.view());
    for (const Table& table : expected.tables) {
      SCOPED_TRACE(form.name + " " + table.name);
      Options chosen = options();
      chosen.tables = {table.name};
      Reconstructor reconstructor(form.detector->name, form.conditions(), chosen);
      const Tables& result = reconstructor.run(hits.view());
      EXPECT_GT(table.rows(), 0);
      // A step that is not run does not count its rows either.
      Tables wanted = only(expected, table.name);
      if (result.find("v0s") == nullptr) {
        std::erase_if(wanted.tables.front().columns, [](const Column& column) {
          return column.name() == "n_v0s" || column.name() == "n_crowded_collisions";
        });
      }
      EXPECT_TRUE(same_bits(only(result, table.name), wanted));
      EXPECT_EQ(reconstructor.health().figures, whole.health().figures);
      if (&table != &expected.tables.back()) {
        EXPECT_EQ(result.find(expected.tables.back().name), nullptr);
      }
    }
  }
}

TEST(ChosenTablesAlone, AreDownloadedAndComputed) {
  const Form& form = form_named("pf");
  io::EventBatch hits = form.batch_of(form.simulate(3, 4));
  const auto bytes_and_stages = [&](const std::vector<std::string>& tables) {
    DeviceState state;
    flow::Pipeline pipeline = pipeline_on(form, {simulated_device(state)}, {.tables = tables});
    std::vector<std::string> stages;
    for (const StageTime& time : pipeline.time_stages(hits.view())) stages.push_back(time.stage);
    return std::pair(state.bytes_copied, stages);
  };
  const auto [all_bytes, all_stages] = bytes_and_stages({});
  const auto [bytes, stages] = bytes_and_stages({"clusters"});
  const std::size_t fractions =
      Reconstructor("pf", form.conditions(), {Backend::cpu}).run(hits.view())["fractions"].rows();
  EXPECT_EQ(all_bytes - bytes, 8 * fractions + sizeof(int));  // the rows and their count
  EXPECT_THAT(all_stages, testing::Contains("WriteFractions"));
  EXPECT_THAT(stages, testing::Not(testing::Contains("WriteFractions")));
  EXPECT_REFUSAL(bytes_and_stages({"tracks"}), "unknown table \"tracks\"; choose from events, clusters, fractions");
}

/// A step without kernels: its table `to` has a copy of one column of `from`, and the same rows.
struct CopyStep : compute::Step {
  const char *from, *column, *to;
  int* runs;

  CopyStep(const char* source, const char* name, const char* target, int* counter)
      : from(source), column(name), to(target), runs(counter) {}

  void declare(compute::Slice& slice) const override { copy(nullptr, slice); }
  void enqueue(compute::Queue& queue, compute::Slice& slice) const override {
    ++*runs;
    copy(&queue, slice);
  }

  void copy(compute::Queue* queue, compute::Slice& slice) const {
    const compute::Slice::Input input = slice.input(from);
    const compute::Slice::Output output = slice.output(to, input.bound, {"events", "n_tracks"});
    const float* values = nullptr;
    float* copies = nullptr;
    input.column(column, values);
    output.column("copy", copies);
    if (queue == nullptr) return;
    queue->copy(copies, values, input.bound * sizeof(float));
    queue->copy(output.count, input.count, sizeof(int));
    queue->copy(output.event_offsets, input.event_offsets, (slice.n_events() + 1) * sizeof(int));
  }
};

StepMaker copying(const char* from, const char* column, const char* to, int* runs = nullptr) {
  return [=](compute::Device& /*device*/) { return std::make_unique<CopyStep>(from, column, to, runs); };
}

TEST(Chains, RunOnlyTheStepsThatTheChosenTablesNeed) {
  const Form& form = form_named("ft");
  io::EventBatch hits = form.batch_of(form.simulate(3, 5));
  const std::vector<double> momenta =
      numbers(Reconstructor("ft", form.conditions(), {Backend::cpu}).run(hits.view())["tracks"]["p_gev"]);
  std::array<int, 3> runs{};
  const Options options{
      .backend = Backend::cpu,
      .tables = {"second"},
      .steps = {copying("tracks", "p_gev", "first", runs.data()), copying("tracks", "tx", "unused", &runs[1]),
                copying("first", "copy", "second", &runs[2])}};
  Reconstructor reconstructor("ft", form.conditions(), options);
  const Tables& result = reconstructor.run(hits.view());
  EXPECT_EQ(numbers(result["second"]["copy"]), momenta);
  EXPECT_EQ(result.find("first"), nullptr);
  EXPECT_THAT(runs, testing::ElementsAre(1, 0, 1));
}

TEST(Chains, NameAMistakeBeforeAnyHitIsRead) {
  const auto build = [](const StepMaker& step) {
    Reconstructor("ft", form_named("ft").conditions(), {.backend = Backend::cpu, .steps = {step}});
  };
  EXPECT_REFUSAL(build(copying("trakcs", "p_gev", "own")), "the table trakcs, which no step before it makes");
  EXPECT_REFUSAL(build(copying("tracks", "p", "own")), "the column p, which tracks lacks");
  EXPECT_REFUSAL(build(copying("tracks", "charge", "own")), "as float32, but it holds int8");
  EXPECT_REFUSAL(build(copying("tracks", "p_gev", "track_hits")), "exists already");
  EXPECT_REFUSAL(build(nullptr), "is null");
}

}  // namespace
}  // namespace hitweave::test
