#include "detectors/straws/planes/settings.hpp"

#include <fmt/format.h>

#include "core/conditions.hpp"
#include "detectors/straws/planes/geometry.hpp"
#include "detectors/straws/planes/model.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::straws::planes {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  return {
      {"geometry", ""s,
       "File of straws: straw, layer, x_cm, y_cm, z_cm, dir_x, dir_y, dir_z, half_length_cm, radius_cm."},
      without_default({"example_stand", true,
                       "Whether the example that `hitweave geometry straws` writes is used as the geometry."}),
      {"alignment", ""s, "File of where the layers stand against the geometry: layer, shift_cm, turn_rad, depth_cm."},
      {"mask", ""s, "File of dead or noisy straws, in the column `straw`. Their hits are set aside."},
      {"straw.sigma_cm", 0.015, "Resolution of a drift radius, unless straw.resolution has a curve.", 0.001, 0.5},
      {"straw.resolution", ""s, "File of the resolution curve: radius_cm, sigma_um."},
      {"drift.curve", ""s, "File of r(t), which hits with drift_time_ns need: time_ns, radius_cm."},
      {"drift.offsets", ""s, "File of times to subtract from drift_time_ns: straw, offset_ns. Other straws have 0."},
      {"find.max_slope", 0.0,
       "Largest tangent of a track's angle to the planes' normal. 0 means the steepest that fits into the stand.", 0,
       10},
      {"fit.hit_gate", 4.5, "How far a fitted track may miss a hit, in standard deviations.", 2, 20},
      {"select.min_layers", Int{0},
       "Fewest layers with a hit. 0 means more than half of them, and more than a line needs.", 0, kMaxPlanes},
      {"select.min_layer_share", 0.6, "Least share of the layers that a track crosses which must have a hit.", 0, 1},
      {"select.max_shared", 0.25, "Largest share of a track's hits that better tracks may have too.", 0, 0.33},
      {"select.max_chi2_per_ndf", 6.0, "Largest chi2 per degree of freedom.", 1, 1000},
      {"limits.max_event_hits", Int{4096}, "An event in which more straws have fired is flagged, and gets no tracks.",
       1, kMaxEventHits},
  };
}

std::vector<Setting> simulation_settings() {
  return {
      {"simulate.particles", Int{1}, "Straight tracks per event.", 0, 1000},
      {"simulate.spot", 0.6, "Share of the stand's width that they light in its middle.", 0, 2},
      {"simulate.max_slope", 0.3, "Largest slope to the planes' normal, in each of two directions.", 0, 5},
      {"simulate.efficiency", 0.97, "Chance that a crossed straw fires.", 0, 1},
      {"simulate.noise", 0.001, "Chance that any straw fires by itself.", 0, 1},
      {"simulate.drift_times", false, "Write drift_time_ns instead of radius_cm."},
      {"simulate.flaws", 0.0,
       "Size of what only `calibrate` can find. At 1: layers off by 0.5 mm and 1 mrad, a delay of 300 ns and 5 ns more "
       "or less for each 16 straws, and one straw in 100 dead and one in 500 hot.",
       0, 5},
      {"simulate.flaws_seed", Int{1}, "Samples with the same one come from the same flawed stand.", 0, 1e9},
  };
}

std::map<std::string, Schema> file_schemas() {
  using Need = ColumnSpec::Need;
  Schema geometry{straw_column(Need::required, false), {"layer", Type::int32, Need::required, {"layer_id"}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm", "radius_cm"})
    geometry.push_back({name, Type::float64, name == "dir_z"s ? Need::optional : Need::required});
  return with_straw_files(
      {{"geometry", geometry}, {"alignment", alignment_columns()}, {"straw.resolution", resolution_columns()}});
}

RunCondition geometry_condition() {
  const auto describe = [](const Conditions& conditions) {
    const Geometry geometry = load_geometry(conditions);
    return fmt::format("{} straws in {} layers, from {}{}", geometry.ids().size(), geometry.layers.size(),
                       geometry.name,
                       geometry.is_projection ? "; all wires are parallel, so tracks are projections along them" : "");
  };
  return {"geometry", {"example_stand", "geometry"},
          {},         "geometry=FILE, or --geometry FILE; `hitweave geometry straws` writes an example",
          nullptr,    describe};
}

/// docs/health.md has the shares of sound and unsound samples between which these limits lie.
std::vector<TrackHealth> track_health(const Settings& /*settings*/) {
  return {{0.40,
           20,
           "Likely causes are a wrong t0 or r(t) and layers that are not where the geometry has them, all of which "
           "`hitweave calibrate straws` finds; another geometry; and noise.",
           {{"bad_fits", 0.35,
             tracks_where<std::uint8_t>("chi2", "ndf", [](float chi2, float ndf) { return chi2 > 2 * ndf; }),
             "have a chi2 of over 2 per degree of freedom. The times, the alignment or the resolution are wrong; "
             "`hitweave calibrate straws` finds them."}}}};
}

}  // namespace hitweave::straws::planes
