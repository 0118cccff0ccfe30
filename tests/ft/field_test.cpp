// Where the field comes from: the built-in models, tables, and PandaRoot's maps.

#include "detectors/ft/field.hpp"

#include <fmt/format.h>

#include <cmath>

#include "detectors/ft/formats/pandaroot_maps.hpp"
#include "ft/sample.hpp"
#include "support/command.hpp"

namespace hitweave::test {
namespace {

using namespace std::string_literals;
using testing::DoubleNear;
using testing::ElementsAre;

class FtField : public Command {
 protected:
  /// A map whose field is the same at all of its eight points.
  static std::string even_map(const std::string& head, const std::string& grid, const std::string& value) {
    std::string text = head + "\n" + grid + "\n";
    for (int point = 0; point < 8; ++point) text += value + "\n";
    return text;
  }

  static physics::Field field_at(const Path& path) {
    Conditions conditions = ft_conditions({{"field.map", path.string()}});
    ft::read_pandaroot_maps(conditions);
    return ft::load_dipole(conditions).field;
  }

  const std::string kGrid = "0 100 2\n0 50 2\n350 550 2";
};

auto is_field(double x, double y, double z) {
  return ElementsAre(DoubleNear(x, 1e-6), DoubleNear(y, 1e-6), DoubleNear(z, 1e-6));
}

TEST_F(FtField, TheExportedFieldGivesTheSameTracks) {
  ok("simulate ft -n 100 -o sample");
  ok("reco ft sample -o built_in");
  const Figures built_in = ok("evaluate ft built_in --truth sample --json").figures();
  ok("geometry ft --field --set field.dipole_tm=1.176 -o field.h5");
  ok("reco ft sample -o mapped --set field.map=field.h5");
  const Figures mapped = ok("evaluate ft mapped --truth sample --json").figures();
  EXPECT_EQ(mapped["found"], built_in["found"]);
  EXPECT_NEAR(mapped["p_resolution"], built_in["p_resolution"], 0.001);
  EXPECT_LT(mapped["p_resolution"], 0.6);
}

TEST_F(FtField, TheFitNeedsAllThreeDimensions) {
  const FtSample sample = simulate_ft(300);
  EXPECT_LT(quality_of(sample).at("p_resolution"), 0.55);
  EXPECT_GT(quality_of(sample, ft_conditions({{"field.model", "by_z"s}})).at("p_resolution"), 1.2);
}

TEST_F(FtField, ARecordFromBeforeThereWereModelsMeansByZ) {
  ok("simulate ft -n 50 -o sample --set field.model=by_z");
  ok("reco ft sample -o stated");
  ASSERT_EQ(shell("grep -q '^model' sample/run.toml && sed -i '/^model/d' sample/run.toml").code, 0);
  EXPECT_THAT(ok("reco ft sample -o unstated").err, testing::HasSubstr("as By(z)"));
  ok("compare stated unstated");
}

TEST_F(FtField, PandaRootsMapsAreMirroredByTheirKind) {
  const auto mirrored = [&](const std::string& kind) {
    return field_at(scratch_.write(kind + ".dat", even_map(kind + "\nkG", kGrid, "1 5 2")));
  };
  const physics::Field dipole = mirrored("Dipole");
  EXPECT_THAT(dipole.at({20, 10, 400}), is_field(0.1, 0.5, 0.2));
  EXPECT_THAT(dipole.at({-20, 10, 400}), is_field(-0.1, 0.5, 0.2));
  EXPECT_THAT(dipole.at({20, -10, 400}), is_field(-0.1, 0.5, -0.2));
  EXPECT_THAT(dipole.at({-20, -10, 400}), is_field(0.1, 0.5, -0.2));
  EXPECT_THAT(dipole.at({20, 10, 560}), is_field(0, 0, 0));
  EXPECT_THAT(mirrored("Solenoid").at({-20, -10, 400}), is_field(-0.1, -0.5, 0.2));
  EXPECT_THAT(mirrored("Trans").at({-20, 10, 400}), is_field(-0.1, 0.5, 0.2));
  EXPECT_THAT(mirrored("nosym").at({-20, 10, 400}), is_field(0, 0, 0));
}

TEST_F(FtField, InAPandaRootMapZRunsFastest) {
  const Path map = scratch_.write(
      "rising.dat.gz", "Dipole T\n" + kGrid + "\n0 .1 0 0 .2 0  0 .3 0 0 .4 0\n0 .5 0 0 .6 0  0 .7 0 0 .8 0");
  EXPECT_NEAR(field_at(map).at({50, 10, 500})[1], 0.1 + 0.5 * 0.4 + 0.2 * 0.2 + 0.75 * 0.1, 1e-6);
}

TEST_F(FtField, AFolderOfMapsIsOneField) {
  create_directory(scratch_ / "maps");
  scratch_.write("maps/first.dat", even_map("Dipole G", "0 100 2 0 50 2 350 450 2", "0 3000 0"));
  scratch_.write("maps/second.dat", even_map("Dipole T", "0 100 2 0 50 2 450 550 2", "0 0.7 0"));
  const physics::Field field = field_at(scratch_ / "maps");
  EXPECT_THAT(field.at({0, 0, 449}), is_field(0, 0.3, 0));
  EXPECT_THAT(field.at({0, 0, 450}), is_field(0, 0.7, 0));
  scratch_.write("maps/third.dat", even_map("Dipole T", "0 100 2 0 50 2 450 550 2", "0 0.2 0"));
  EXPECT_REFUSAL(field_at(scratch_ / "maps"), "the maps of one beam momentum alone");
}

TEST_F(FtField, ABrokenMapIsRefusedWithItsCause) {
  const std::string whole = even_map("Dipole T", kGrid, "0 0.5 0");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {whole.substr(0, whole.size() - 4), "the file ends before"},
           {whole + "0 0 0", "more values than the grid has points"},
           {even_map("Dipole mT", kGrid, "0 0.5 0"), "not T, kG or G"},
           {even_map("Dipole T", kGrid, "0 nan 0"), "line 5"},
           {even_map("Dipole T", kGrid, "0 8 0"), "not in kilogauss"},
           {even_map("Dipole T", "0 100 2 0 50 2 3500 5500 2", "0 0.5 0"), "no field between the layers"},
           {even_map("Dipole T", "0 100 9000 0 50 9000 350 550 9000", "0 0.5 0"), "points at most"}}) {
    const Path map = scratch_.write("map.dat", text);
    EXPECT_REFUSAL(field_at(map), cause);
  }
}

TEST_F(FtField, ATableMustFillItsGrid) {
  ok("geometry ft --field --set field.dipole_tm=1.176 -o field.csv");
  ASSERT_EQ(shell("sed -i 500d field.csv").code, 0);
  expect_failure("simulate ft -n 1 -o sample --set field.map=field.csv", 2, "no whole grid");
}

}  // namespace
}  // namespace hitweave::test
