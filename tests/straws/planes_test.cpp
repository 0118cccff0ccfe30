// `straws` in stands of many shapes.

#include <algorithm>
#include <numeric>
#include <utility>

#include "detectors/registry.hpp"
#include "straws/stand.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

const std::vector<Chamber>& four_views() {
  static const std::vector<Chamber> chambers{{0, 0}, {8, 90}, {16, 45}, {24, -45}, {32, 0}, {40, 90}};
  return chambers;
}

Table tilted_drawing() {
  return drawing_of({{0, 0}, {20, 90, 2, 0.5, 20}, {40, 45, 2, 0.5, -25}, {60, -45}, {80, 0, 2, 0.5, 30}, {100, 90}});
}

std::map<std::string, double> quality_in(const Table& drawing, const Changes& changes = {}, int events = 400) {
  const Conditions conditions = stand_conditions(drawing, changes);
  return StrawSample("straws", conditions, events).quality(conditions);
}

void expect_right_tracks(const std::map<std::string, double>& figures, const std::vector<std::string>& fitted) {
  EXPECT_GT(figures.at("particles"), 200);
  EXPECT_GE(figures.at("efficiency"), 98);
  EXPECT_LE(figures.at("ghosts"), 1.5);
  EXPECT_LE(figures.at("clones"), 0.3);
  for (const std::string& name : fitted) EXPECT_NEAR(figures.at("pull_" + name), 1.05, 0.2) << name;
}

using PlanesKernels = OnDevice;
HITWEAVE_ON_EVERY_DEVICE(PlanesKernels);

TEST_P(PlanesKernels, GiveTheBitsOfPortableCode) {
  for (const Table& drawing : {drawing_of(four_views()), tilted_drawing(), drawing_of({{0, 0, 6}})}) {
    const Conditions conditions =
        stand_conditions(drawing, {{"simulate.particles", 4}, {"simulate.noise", 0.01}, {"simulate.max_slope", 0.1}});
    StrawSample sample("straws", conditions, 12);
    const Tables result = sample.run(conditions, options());
    EXPECT_GT(result["tracks"].rows(), 30);
    EXPECT_TRUE(same_bits(result, sample.run(conditions, {.backend = Backend::cpu, .threads = 1, .isa = Isa::scalar})));
  }
}

TEST(Planes, FindTracksAtAnyAnglesSpacingsAndRadii) {
  const std::map<std::string, std::pair<Table, Changes>> stands{
      {"several tracks", {drawing_of(four_views()), {{"simulate.particles", 3}}}},
      {"steep tracks",
       {drawing_of({{0, 0}, {3, 90}, {6, 30}, {9, -30}, {12, 0}, {15, 90}}), {{"simulate.max_slope", 1.5}}}},
      {"two stations",
       {drawing_of({{300, 0}, {304, 90}, {308, 45}, {450, 0}, {454, 90}, {458, -45}}), {{"simulate.max_slope", 0.05}}}},
      {"small stereo angles",
       {drawing_of({{-30, 0}, {-25, 5}, {-20, -5}, {20, 5}, {25, -5}, {30, 0}}), {{"simulate.max_slope", 0.1}}}},
      {"no two alike", {drawing_of({{0, 0}, {8, 30}, {16, 60}, {24, 90}, {32, 120}, {40, 150}}), {}}},
      {"single layers",
       {drawing_of({{0, 0, 1},
                    {5, 60, 1},
                    {10, 120, 1},
                    {15, 0, 1},
                    {20, 60, 1},
                    {25, 120, 1},
                    {30, 0, 1},
                    {35, 60, 1},
                    {40, 120, 1}}),
        {}}},
      {"three radii",
       {drawing_of({{0, 0, 2, 0.25}, {8, 90, 2, 0.25}, {16, 45}, {24, -45}, {32, 0, 2, 1}, {40, 90, 2, 1}}), {}}},
      {"tilted planes", {tilted_drawing(), {{"simulate.max_slope", 0.1}}}}};
  for (const auto& [name, stand] : stands) {
    SCOPED_TRACE(name);
    expect_right_tracks(quality_in(stand.first, stand.second), {"x", "y", "tx", "ty"});
  }
}

TEST(Planes, NeedNotFaceAlongZ) {
  Table lying = drawing_of(four_views());
  for (const auto& [a, b] : {std::pair("y_cm", "z_cm"), std::pair("dir_y", "dir_z")})
    std::ranges::swap_ranges(lying[a].values<double>(), lying[b].values<double>());
  expect_right_tracks(quality_in(lying), {"tx", "ty"});
}

TEST(Planes, WithParallelWiresGiveTheProjection) {
  const Conditions conditions = stand_conditions(drawing_of({{0, 0}, {15, 0}, {30, 0}}));
  StrawSample sample("straws", conditions, 400);
  expect_right_tracks(sample.quality(conditions), {"x", "tx"});
  const Table tracks = sample.run(conditions)["tracks"];
  for (const char* name : {"y_cm", "ty", "sigma_y_cm", "sigma_ty"})
    EXPECT_THAT(numbers(tracks[name]), testing::Each(0));
}

TEST(Planes, FollowSurveyedWiresAndTheAlignment) {
  Table surveyed = drawing_of(four_views());
  for (std::size_t row = 0; row < surveyed.rows(); ++row) {
    surveyed["z_cm"].values<double>()[row] += 0.04 * (static_cast<double>(row % 3) - 1);
    surveyed["dir_x"].values<double>()[row] += 0.002 * (static_cast<double>(row % 5) - 2);
  }
  expect_right_tracks(quality_in(surveyed, {{"simulate.max_slope", 0.5}}), {"x", "y", "tx", "ty"});

  // The first layer's wires are vertical, so its shift is in x and its depth in z.
  Table moved = drawing_of(four_views());
  for (std::size_t row = 0; moved["layer"].integer(row) == 1; ++row) {
    moved["x_cm"].values<double>()[row] += 0.1;
    moved["z_cm"].values<double>()[row] -= 0.2;
  }
  StrawSample sample("straws", stand_conditions(moved), 400);
  Conditions aligned = stand_conditions(drawing_of(four_views()));
  EXPECT_GT(sample.quality(aligned).at("pull_tx"), 1.3);
  aligned.tables["alignment"] = {
      "alignment", {{"layer", std::vector{1}}, {"shift_cm", std::vector{0.1}}, {"depth_cm", std::vector{-0.2}}}};
  expect_right_tracks(sample.quality(aligned), {"x", "tx"});
}

TEST(Planes, DoNotExpectHitsOfLayersThatAreMasked) {
  Conditions conditions = stand_conditions(drawing_of(four_views()), {{"select.min_layer_share", 0.85}});
  StrawSample sample("straws", conditions, 400);
  std::vector<int> straws(80);
  std::iota(straws.begin(), straws.end(), 161);
  conditions.tables["mask"] = {"mask", {{"straw", straws}}};
  EXPECT_GE(sample.quality(conditions).at("efficiency"), 90);
}

TEST(Planes, GiveUpAnEventWithTooManyChoices) {
  Conditions conditions = stand_conditions(
      drawing_of(
          {{0, 0, 1, 0.1}, {5, 90, 1, 0.1}, {10, 45, 1, 0.1}, {15, 0, 1, 0.1}, {20, 90, 1, 0.1}, {25, -45, 1, 0.1}}),
      {{"simulate.noise", 0.4}});
  const Tables result = StrawSample("straws", conditions, 2).run(conditions);
  EXPECT_THAT(numbers(result["events"]["status"]), testing::Each(status::kTooComplex));
  EXPECT_EQ(result["tracks"].rows(), 0);
}

TEST(Planes, SayWhyAGeometryCannotFixATrack) {
  const auto build = [](const Table& drawing) { Reconstructor("straws", stand_conditions(drawing), {Backend::cpu}); };
  EXPECT_REFUSAL(build(drawing_of({{0, 0}, {5, 90}})), "one more layer must tell left from right");
  EXPECT_REFUSAL(build(drawing_of({{0, 0}, {5, 90}, {30, 0}})), "no other layer checks layer 3");
  EXPECT_REFUSAL(build(drawing_of({{0, 0}, {5, 90, 1}, {30, 0}})), "cannot fix a track's slope");
  EXPECT_REFUSAL(build(drawing_of({{0, 0, 8}, {40, 0, 1, 0.5, 85}})), "over 60 degrees");
  const auto edited = [](const char* column, auto edit) {
    Table drawing = drawing_of(four_views());
    for (std::size_t row = 0; row < drawing.rows(); ++row) edit(drawing[column], row);
    return drawing;
  };
  EXPECT_REFUSAL(
      build(edited("layer",
                   [](Column& own, std::size_t row) { own.values<int>()[row] = (own.values<int>()[row] + 1) / 2; })),
      "a double layer is two");
  EXPECT_REFUSAL(build(edited("radius_cm", [](Column& own, std::size_t row) { own.values<double>()[row] = 1; })),
                 "a diameter");
  EXPECT_REFUSAL(build(edited("radius_cm", [](Column& own, std::size_t row) { own.values<double>()[row] = 5; })),
                 "for millimetres");
  EXPECT_REFUSAL(Reconstructor("straws", default_conditions("straws"), {Backend::cpu}), "the geometry must be stated");
}

}  // namespace
}  // namespace hitweave::test
