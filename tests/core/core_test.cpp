#include "core/keys.hpp"
#include "hitweave/settings.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using testing::ElementsAre;

Settings example() {
  return Settings({{"field.strength_t", 1.0, "Help.", -2, 2},
                   {"fit.rounds", std::int64_t{3}, "Help.", 1, 9},
                   {"verbose", false, "Help."},
                   {"mask", std::string(), "Help."}});
}

TEST(Settings, ComeBackFromTheirOwnToml) {
  Settings changed = example();
  changed.parse("field.strength_t", "-2");
  changed.parse("fit.rounds", "7");
  changed.parse("verbose", "True");
  changed.parse("mask", "a \"b\"\\\n[c] # é");
  Settings read = example();
  read.apply_toml(changed.to_toml(true), "text");
  EXPECT_EQ(read.number("field.strength_t"), -2);
  EXPECT_EQ(read.integer("fit.rounds"), 7);
  EXPECT_TRUE(read.flag("verbose"));
  EXPECT_EQ(read.text("mask"), "a \"b\"\\\n[c] # é");
}

TEST(Settings, RefusalsNameTheCause) {
  Settings settings = example();
  EXPECT_REFUSAL(settings.parse("feild.strength", "1"), "nearest is field.strength_t");
  EXPECT_REFUSAL(settings.parse("rounds", "1"), "nearest is fit.rounds");
  EXPECT_REFUSAL(settings.parse("fit.rounds", "2.5"), "whole number");
  EXPECT_REFUSAL(settings.parse("field.strength_t", "nan"), "from -2 to 2");
  EXPECT_REFUSAL(settings.parse("field.strength_t", "high"), "must be a number");
  EXPECT_REFUSAL(settings.apply_toml("[fit]\n\nrounds = 10", "my.toml"), "my.toml, line 3");
  EXPECT_REFUSAL(settings.apply_toml("verbose = = 1", "my.toml"), "my.toml, line 1");
}

TEST(Column, KeepsItsValuesAndItsType) {
  Column column("x", Type::int32);
  for (int i = 0; i < 1000; ++i) column.push_back(i);
  const Column copy = column;
  column.values<int>()[999] = 0;
  EXPECT_EQ(copy.integer(999), 999);
  EXPECT_REFUSAL(column.values<float>(), "holds int32");
  const Table table{"hits", {column}};
  EXPECT_REFUSAL(table["y"], "it has x");
}

TEST(Keys, FollowTheCounts) {
  const Tables result{{{"events", {{"n_tracks", std::vector{2, 0, 1}}}},
                       {"tracks", {{"n_hits", std::vector{1, 2, 1}}}},
                       {"track_hits", {{"hit", std::vector{5, 6, 7, 8}}}}}};
  const std::vector<ResultSpec> specs{{{"events", {}}},
                                      {{"tracks", {}}, {"events", "n_tracks", "track"}},
                                      {{"track_hits", {}}, {"tracks", "n_hits", ""}}};
  const Tables keyed = with_keys(result, specs, {"", {{"event", std::vector<std::int64_t>{30, 20, 10}}}});
  EXPECT_THAT(numbers(keyed["tracks"]["event"]), ElementsAre(30, 30, 10));
  EXPECT_THAT(numbers(keyed["track_hits"]["event"]), ElementsAre(30, 30, 30, 10));
  EXPECT_THAT(numbers(keyed["track_hits"]["track"]), ElementsAre(0, 1, 1, 0));
}

}  // namespace
}  // namespace hitweave::test
