#include "detectors/ft/settings.hpp"

#include <algorithm>
#include <iterator>

#include "core/conditions.hpp"
#include "detectors/ft/layout.hpp"
#include "detectors/straws/magnets.hpp"
#include "detectors/straws/signals.hpp"
#include "detectors/straws/stream.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::ft {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  constexpr int kMostBunchHits = 4096;
  std::vector<Setting> settings{
      {"geometry", ""s, "File of layers or of straws, as `hitweave geometry ft` writes. Empty: PANDA's 12,224 straws."},
      {"alignment", ""s, "File of where the layers stand against the geometry: layer, shift_cm, turn_rad, depth_cm."},
      {"mask", ""s, "File of dead or noisy straws, in the column `straw`. Their hits are set aside."},
      straws::beam_momentum_setting({"field.dipole_tm", "field.map", "field.solenoid_t"}),
      without_default({"field.dipole_tm", straws::kNominalDipoleTm,
                       "Integral of the built-in dipole, in T m. Above 0, positive particles bend to -x.", -10, 10}),
      {"field.model", "panda"s, "The built-in dipole: panda, in three dimensions, or by_z, which depends on z alone."},
      {"field.map", ""s,
       "A field to use instead: a table as `hitweave geometry ft --field` writes, one of z_cm and by_t, a PandaRoot "
       "map, or a folder of those."},
      without_default({"field.scale", 1.0,
                       "Factor on either field; -1 reverses it. Alone, it is a factor on 1.176 T m.", -100, 100}),
      without_default(
          {"field.solenoid_t", 2.0,
           "The solenoid's field in T, for tracks that are carried upstream. By default it follows from the beam.", -5,
           5}),
      {"field.assumed_p_gev", 1.0, "Momentum that sets the scattering when the field is off, in GeV/c.", 0.05, 1000},
      {"straw.radius_cm", 0.505, "Radius of a straw. A drift radius over 10 % above it is a bad value.", 0.05, 2},
      {"straw.resolution", ""s, "File of the resolution curve: radius_cm, sigma_um. Empty: PandaRoot's, 168 to 65 um."},
      {"drift.curve", ""s,
       "File of r(t), for hits that bring drift_time_ns: time_ns, radius_cm. Empty: Ar/CO2 at 2 bar."},
      {"drift.offsets", ""s, "File of times to subtract from drift_time_ns: straw, offset_ns. Other straws have 0."},
      {"material.layer_x0", 4.4e-4, "Thickness of one layer of straws, in radiation lengths.", 0, 0.1},
      {"material.gap_x0_per_m", 3.3e-3, "Radiation lengths per metre between the layers; the default is air.", 0, 0.1},
      {"material.pipe_x0", 0.008, "Wall of the beam pipe, which forward tracks graze, in radiation lengths.", 0, 0.1},
      {"material.vertex_detector_x0", 0.02, "The vertex detector, along the beam, in radiation lengths.", 0, 1},
      {"material.gem_x0", 0.005, "Each of the three GEM discs, in radiation lengths.", 0, 1},
      {"material.loss_gev_per_x0", 0.06, "Mean energy loss of a fast particle, in GeV per radiation length.", 0, 1},
      {"material.mass_gev", 0.1396, "Mass assumed for scattering and energy loss, in GeV/c^2.", 0, 4},
      {"find.min_p_gev", 0.1, "Lowest momentum that is looked for, in GeV/c.", 0.02, 100},
      {"find.max_slope", 1.5, "Largest |dx/dz| of a line in FT12 or FT56.", 0.05, 3},
      {"find.line_tolerance_cm", 0.05, "How far a line may miss a drift circle.", 0.005, 0.5},
      {"find.field_tolerance", 0.015,
       "Share of a track's deflection by which the field may be wrong; four times that for a map of By(z).", 0, 0.5},
      {"find.y_slope_reach", 0.3, "By how much dy/dz may differ from a line from the target before that costs a hit.",
       0.01, 3},
      {"find.max_mismatch", 2.0,
       "Largest mismatch of two segments in FT34. It is a sum of squares, in which four sigma count as 1.", 0.1, 50},
      {"find.min_view_hits", Int{4}, "Fewest hits, of 8, in each projection of a segment that starts a track.", 3, 8},
      {"fit.hit_gate", 4.5, "How far a fitted track may miss a hit, in standard deviations.", 1, 20},
      {"fit.max_looseness", 30.0,
       "Most extra scattering and field error granted to a track that fits badly; 0 is off. "
       "Four times that for a map of By(z).",
       0, 1000},
      {"fit.loose_field_error", 0.01,
       "Share by which the field behind FT34 may be wrong in each step, at a looseness of 1; four times that for a "
       "map of By(z).",
       0, 1},
      {"select.min_hits", Int{18}, "A track needs this many hits that no better track has.", 8, 48},
      {"select.max_shared", 0.25,
       "Largest share of a track's hits that better tracks may have too, unless all those are axial.", 0, 0.5},
      {"select.max_chi2_per_ndf", 5.0, "Largest chi2 per degree of freedom.", 1, 1000},
      {"limits.max_event_hits", Int{4096}, "An event in which more straws have fired is flagged, and gets no tracks.",
       1, kMaxEventHits},
      {"limits.max_overlap_hits", Int{8192},
       "A bunch of a stream with more hits beside its core gets a status and no tracks.", 0,
       kMaxEventHits - kMostBunchHits},
  };
  std::ranges::copy(straws::stream_settings(1024, kMostBunchHits), std::back_inserter(settings));
  return settings;
}

std::vector<Setting> simulation_settings() {
  std::vector<Setting> settings{
      {"simulate.particles", Int{3}, "Particles per event, of either charge. Many miss the tracker.", 0, 1000},
      {"simulate.p_min_gev", 0.5, "Lowest momentum, in GeV/c. The spectrum is flat in 1/p.", 0.05, 1000},
      {"simulate.p_max_gev", 6.0, "Highest momentum, in GeV/c.", 0.05, 1000},
      {"simulate.max_angle_deg", 15.0, "Largest polar angle. The distribution is flat in the angle.", 0, 45},
      {"simulate.max_vertex_z_cm", 0.0, "Particles start up to this far downstream, within 3 degrees of the beam.", 0,
       290},
      without_default({"simulate.solenoid_t", 2.0,
                       "Field of the target solenoid, in T. Unless it is stated, field.solenoid_t.", -5, 5}),
      {"simulate.efficiency", 0.98, "Chance that a crossed straw fires.", 0, 1},
      {"simulate.noise", 0.0005, "Chance that any straw fires by itself.", 0, 1},
      {"simulate.drift_times", false, "Write drift_time_ns instead of radius_cm."},
  };
  std::ranges::copy(straws::stream_simulation_settings(true), std::back_inserter(settings));
  return settings;
}

std::map<std::string, Schema> file_schemas() {
  using Need = ColumnSpec::Need;
  const auto real = [](const char* name, Need need = Need::required) { return ColumnSpec{name, Type::float64, need}; };
  const auto whole = [](const char* name, Need need = Need::required) { return ColumnSpec{name, Type::int32, need}; };
  const auto straw = [](Need need) { return straws::straw_column(need, false); };
  return straws::with_straw_files({
      {"geometry",
       {{"layer_id", Type::int32, Need::required, {"layer"}},
        real("z_cm"),
        real("half_length_cm"),
        real("stereo_deg", Need::optional),
        whole("n_columns", Need::optional),
        whole("first_tube_id", Need::optional),
        real("x_col0_cm", Need::optional),
        real("dx_per_col_cm", Need::optional),
        whole("hole_first_col", Need::optional),
        whole("hole_n_cols", Need::optional),
        real("short_centre_abs_y_cm", Need::optional),
        real("short_half_length_cm", Need::optional),
        straw(Need::optional),
        real("x_cm", Need::optional),
        real("y_cm", Need::optional),
        real("dir_x", Need::optional),
        real("dir_y", Need::optional)}},
      {"field.map",
       {real("z_cm", Need::optional),
        {"by_t", Type::float64, Need::required, {"mean_by_t"}},
        real("z_from_cm", Need::optional),
        real("z_to_cm", Need::optional),
        real("x_cm", Need::optional),
        real("y_cm", Need::optional),
        real("bx_t", Need::optional),
        real("bz_t", Need::optional),
        whole("map", Need::optional)}},
      {"straw.resolution", straws::resolution_columns()},
      {"alignment", straws::alignment_columns()},
  });
}

}  // namespace hitweave::ft
