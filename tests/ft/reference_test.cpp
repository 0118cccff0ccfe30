// The Geant4 and PandaRoot samples, which are not part of the project.

#include "support/reference.hpp"

#include <fmt/format.h>

#include "hitweave/device.hpp"

namespace hitweave::test {
namespace {

const std::string kByZ = "--set field.model=by_z ";

class FtReference : public Reference {
 protected:
  FtReference() : Reference("ft") {}

  [[nodiscard]] Figures figures_of(const std::string& sample, const std::string& flags = "") const {
    ok("reco ft --set beam.momentum_gev=8.9 " + shared(sample + "/hits.csv.gz") + " -o out --strict " + flags);
    return ok("evaluate ft out --json --truth " + shared(sample)).figures();
  }

  static std::vector<std::string> geant4_samples() {
    std::vector<std::string> names{"geant4/busy"};
    for (const int muons : {1, 3, 5, 8}) {
      for (const char* momentum : {"0.55", "2.55", "5.55"})
        names.push_back(fmt::format("geant4/mu{}_p{}", muons, momentum));
    }
    return names;
  }
};

TEST_F(FtReference, Geant4) {
  for (const std::string& sample : geant4_samples()) {
    SCOPED_TRACE(sample);
    const Figures figures = figures_of(sample, kByZ);
    const bool busy = sample.ends_with("busy");
    EXPECT_GE(figures["efficiency"], 98);
    EXPECT_LE(figures["ghosts"], busy ? 2.5 : 1.5);
    EXPECT_LE(figures["clones"], 0.5);
    EXPECT_GE(figures["completeness"], 99);
    EXPECT_GE(figures["right_charge"], 99.5);
    EXPECT_GE(figures["short_efficiency"], 85);
    EXPECT_LE(figures["p_resolution"], 0.55);
    EXPECT_NEAR(figures["p_bias"], 0, 0.15);
    for (const char* pull : {"pull_qop", "pull_tx", "pull_ty"}) EXPECT_NEAR(figures[pull], 1, 0.2) << pull;
  }
}

TEST_F(FtReference, Geant4WithBothMagnetsInThreeDimensions) {
  for (const std::string sample : {"minbias", "lambda", "muons"}) {
    SCOPED_TRACE(sample);
    const Figures figures = figures_of("../panda/" + sample + "/ft");
    EXPECT_GE(figures["efficiency"], 98.5);
    EXPECT_LE(figures["ghosts"], 2);
    EXPECT_LE(figures["p_resolution"], 0.55);
    EXPECT_NEAR(figures["p_bias"], 0, 0.2);
    for (const char* pull : {"pull_qop", "pull_x774", "pull_y774"}) EXPECT_NEAR(figures[pull], 1, 0.2) << pull;
  }
}

TEST_F(FtReference, PandaRoot) {
  EXPECT_LE(figures_of("pandaroot_llbar")["p_resolution"], 0.8);
  for (const std::string& field : {std::string(), "--set field.map=" + shared("dipole_by_measured.csv")}) {
    const Figures figures = figures_of("pandaroot_llbar", field);
    EXPECT_GE(figures["found"], 21);
    EXPECT_LE(figures["ghosts"], 8);
    EXPECT_LE(figures["clones"], 5);
  }
  EXPECT_EQ(figures_of("pandaroot_lowfield", "--set field.dipole_tm=0.197")["found"], 3);
}

TEST_F(FtReference, TheBuiltInGeometryIsPandaRoots) {
  const Figures built_in = figures_of("geant4/busy", kByZ);
  ok("reco ft --set beam.momentum_gev=8.9 " + shared("geant4/busy") + " -o layers " + kByZ + "--geometry " +
     shared("ft_layers.csv"));
  ok("compare out layers");
  const Figures straws = figures_of("geant4/busy", kByZ + "--geometry " + shared("ft_straws.csv.gz") +
                                                       " --set straw.resolution=" + shared("straw_resolution.csv"));
  EXPECT_NEAR(straws["found"], built_in["found"], 3);
}

TEST_F(FtReference, EveryDeviceGivesTheSameBits) {
  std::string inputs =
      shared("../panda/minbias/ft") + " " + shared("pandaroot_llbar") + " " + shared("pandaroot_lowfield");
  for (const std::string& sample : geant4_samples()) inputs += " " + shared(sample);
  ok("reco ft --set beam.momentum_gev=8.9 " + inputs + " -o first.h5 --backend cpu");
  for (const DeviceInfo& device : list_devices()) {
    if (!device.problem.empty() || device.backend == Backend::check) continue;
    ok(fmt::format("reco ft --set beam.momentum_gev=8.9 {} -o other.h5 --backend {} --device {} --isa {}", inputs,
                   name_of(device.backend), device.index, name_of(device.isa)));
    ok("compare first.h5 other.h5");
  }
}

}  // namespace
}  // namespace hitweave::test
