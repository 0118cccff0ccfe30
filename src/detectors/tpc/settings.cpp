#include "detectors/tpc/settings.hpp"

#include "core/conditions.hpp"
#include "detectors/tpc/workspace.hpp"

namespace hitweave::tpc {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  return {
      without_default(
          {"layout", "run2"s,
           "The pad rows: run2 (159, as in Run 1) or run3 (152). Unless it is stated, it is found from the clusters."}),
      {"geometry", ""s, "File of pad rows, as `hitweave geometry tpc` writes. Empty: those of the layout."},
      {"mask", ""s, "File of dead or noisy pad rows: sector, row. Without a row, or with -1, the whole sector."},
      without_default({"field.bz_t", -0.500668,
                       "The solenoid's field, in T. ALICE runs with either sign; 0 gives straight tracks.", -2, 2}),
      {"field.uniform", false, "Whether the field is the same everywhere. ALICE's varies by 2 %."},
      {"clusters.sigma_y_cm", 0.06, "Resolution along a row, before drift and track angle add to it.", 0.01, 0.5},
      {"clusters.sigma_z_cm", 0.11, "Resolution in z, before drift and track angle add to it.", 0.01, 0.5},
      {"follow.max_chi2", 20.0, "Largest chi2, in y and z together, of a hit that a tracklet takes.", 4, 100},
      {"follow.max_missed_rows", Int{5}, "A tracklet ends after more rows in succession without a hit.", 0, 30},
      {"follow.rows_per_turn", Int{0},
       "Tracklets are packed into full lanes again after so many rows. It changes only the speed, and 0 chooses what "
       "suits the device.",
       0, kMaxRows},
      {"merge.max_chi2", 45.0,
       "Largest chi2 between the five parameters of two ends that are merged. 0 merges nothing.", 0, 200},
      {"fit.max_hit_chi2", 20.0, "A hit is dropped if its chi2 against the rest of its track is above this.", 4, 1000},
      {"select.max_chi2_per_hit", 8.0, "Largest chi2 of a track, divided by its hits. A good track has about 2.", 2,
       1000},
      {"select.min_hits", Int{15}, "Fewest hits of a track.", kMinSegmentHits, kMaxRows},
  };
}

std::vector<Setting> simulation_settings() {
  return {
      {"simulate.collision", "pp"s, "pp, peripheral or central: 30, 1,000 or 12,000 primaries within |eta| < 1.5."},
      {"simulate.scale", 1.0, "Factor on that number.", 0, 100},
      {"simulate.secondaries", 0.6, "Hadrons that start away from the vertex, for each primary.", 0, 100},
      {"simulate.loopers", 0.25, "Soft electrons that start in the gas, for each primary.", 0, 100},
      {"simulate.noise_hits", 30.0, "Random clusters for each primary.", 0, 1e5},
      {"simulate.material", 1.0, "Factor on scattering and energy loss; 0 gives perfect helices.", 0, 10},
      {"simulate.efficiency", 0.97, "Chance that a crossed row has a cluster.", 0, 1},
      {"simulate.merge_cm", 0.6, "Clusters that are closer in y, or 4/3 of this in z, become one.", 0, 3},
  };
}

std::map<std::string, Schema> file_schemas() {
  constexpr auto kOptional = ColumnSpec::Need::optional;
  return {{"geometry",
           {{"row", Type::int32},
            {"x_cm", Type::float64},
            {"half_width_cm", Type::float64},
            {"pad_length_cm", Type::float64, kOptional}}},
          {"mask", {{"sector", Type::int32}, selector_column("row", {"pad_row"})}}};
}

}  // namespace hitweave::tpc
