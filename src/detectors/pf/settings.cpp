#include "detectors/pf/settings.hpp"

#include "core/conditions.hpp"
#include "detectors/pf/geometry.hpp"

namespace hitweave::pf {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  return {
      without_default({"thresholds", "2023"s,
                       "CMS's noise and seed thresholds by subdetector and depth: phase0, 2018, 2022 or 2023."}),
      {"threshold_table", ""s,
       "File of thresholds that override the named set: noise_gev, seed_gev, and the cells, named as in a mask."},
      {"sigma_cm", 10.0, "Width of the Gaussian by which clusters share a cell's energy.", 0.1, 1000},
      {"max_iterations", Int{50}, "Most iterations of the sharing of energy. CMS uses 50 offline and 5 in its trigger.",
       1, 1000},
      {"tolerance", 1e-8, "Sharing ends when no cluster moves further in eta and phi, times (seeds - 1)^2.", 0, 1},
      {"merge_depths", false, "Whether clusters that lie behind each other are merged."},
      {"geometry", ""s, "File of cells: detid, x_cm, y_cm, z_cm, and perhaps their neighbours. Empty: Run 3."},
      {"mask", ""s, "File of dead or noisy cells: detid; or some of subdet, ieta, iphi and depth, with 0 for all."},
      {"limits.fractions_per_hit", Int{64},
       "An event with more fractions for each of its rows gets a status. Only a much wider sigma_cm needs more.", 1,
       1000},
  };
}

std::vector<Setting> simulation_settings() {
  return {
      {"simulate.particles", 700.0, "Mean number of soft hadrons in an event, as from pile-up.", 0, 1e6},
      {"simulate.jets", 4.0, "Mean number of jets.", 0, 1e4},
      {"simulate.noise_gev", 0.1, "Width of every cell's noise.", 0, 1e3},
      {"simulate.pedestal_gev", 0.0, "Added to every cell. 2 or so lights the whole calorimeter.", 0, 1e5},
      {"simulate.readout_gev", 0.06, "Cells with less are not read out.", -1e5, 1e5},
  };
}

std::map<std::string, Schema> file_schemas() {
  constexpr auto kOptional = ColumnSpec::Need::optional;
  Schema geometry{{"detid", Type::int64, ColumnSpec::Need::required, {"raw_id"}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm"}) geometry.push_back({name, Type::float64});
  for (const char* name : kNeighbourColumns) geometry.push_back({name, Type::int64, kOptional});

  Schema mask{{"detid", Type::int64, kOptional, {"raw_id"}, false, ColumnSpec::Role::identifier}};
  for (const char* name : {"subdet", "ieta", "iphi", "depth"}) mask.push_back(selector_column(name));

  Schema thresholds = mask;
  thresholds.insert(thresholds.begin() + 1,
                    {{"noise_gev", Type::float64, ColumnSpec::Need::required, {"noise_threshold"}},
                     {"seed_gev", Type::float64, ColumnSpec::Need::required, {"seed_threshold"}}});
  return {{"geometry", geometry}, {"mask", mask}, {"threshold_table", thresholds}};
}

}  // namespace hitweave::pf
