#include "detectors/stt/settings.hpp"

#include <algorithm>
#include <iterator>

#include "core/conditions.hpp"
#include "detectors/straws/magnets.hpp"
#include "detectors/straws/signals.hpp"
#include "detectors/straws/stream.hpp"
#include "detectors/straws/tables.hpp"
#include "detectors/stt/workspace.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  std::vector<Setting> settings{
      {"geometry", ""s, "File of straws, as `hitweave geometry stt` writes. Empty: PandaRoot's 4,542."},
      {"mask", ""s, "File of dead or noisy straws, in the column `straw`. Their hits are set aside."},
      straws::beam_momentum_setting({"field.bz_t"}),
      without_default({"field.bz_t", 2.0,
                       "The solenoid's field, in T: PANDA has 2, or 1 below 3 GeV/c. 0 gives straight tracks.", -10,
                       10}),
      {"straw.radius_cm", 0.5, "Radius of a straw. A drift radius over 10 % above it is a bad value.", 0.25, 1},
      {"straw.sigma_cm", 0.015, "Resolution of a drift radius.", 0.002, 0.1},
      {"drift.curve", ""s, "File of r(t): time_ns, radius_cm. Empty: Ar/CO2 80/20 at 2 bar, 238 ns to the wall."},
      {"drift.offsets", ""s, "File of time offsets to subtract from the hits: straw, offset_ns. Other straws have 0."},
      {"find.loose_pass", true, "Whether the hits that are left are searched in any direction, which takes more time."},
      {"fit.hit_gate", 6.0, "How far a fast track may miss a hit, in units of straw.sigma_cm.", 2, 15},
      {"beam.x_cm", 0.0, "Where the beam is in x. Tracks are tied to it, and d0_cm and phi_rad refer to it.", -5, 5},
      {"beam.y_cm", 0.0, "Where the beam is in y.", -5, 5},
      {"beam.z_cm", 0.0, "Where the target is along the beam.", -100, 150},
      {"material.straws_x0_per_m", 0.05, "Radiation lengths per metre among the straws.", 0, 1},
      {"material.vertex_detector_x0", 0.043, "The vertex detector at any angle, in radiation lengths.", 0, 1},
      {"material.pipe_x0", 0.008, "Wall of the beam pipe, in radiation lengths.", 0, 0.1},
      {"material.mass_gev", physics::kPionMassGev, "Mass assumed for scattering and energy loss, in GeV/c^2.", 0.1, 4},
      {"vertex.primary_share", 0.75, "Share of tracks that start at the target. A lower one ties fewer to it.", 0.001,
       0.999},
      {"vertex.sigma_cm", 0.05, "Width of the beam. Tracks that fit are tied to it; 0 ties none.", 0, 5},
      {"vertex.sigma_z_cm", 0.3, "Length of the target.", 0.01, 100},
      {"select.min_hits", Int{6}, "Fewest hits of a track.", kMinArcHits, 40},
      {"select.max_chi2_per_ndf", 25.0,
       "Largest chi2 per degree of freedom of a lone arc; a third of it below 10 hits.", 1, 1e6},
      {"select.drop_debris", true, "Whether arcs among a looper's turns that fit none of them are left out."},
      {"limits.max_event_hits", Int{4096}, "An event with more usable hits is flagged, and gets no tracks.", 1,
       kMaxBunchHits},
      {"limits.max_overlap_hits", Int{11264},
       "A bunch of a stream with more hits beside its core gets a status and no tracks.", 0, 49151},
  };
  std::ranges::copy(straws::stream_settings(1024, 16384), std::back_inserter(settings));
  return settings;
}

std::vector<Setting> simulation_settings() {
  std::vector<Setting> settings{
      {"simulate.particles", Int{2}, "Hadrons per collision: pions of either charge, and protons.", 0, 1000},
      {"simulate.protons", 0.0, "Share of protons among them.", 0, 1},
      {"simulate.decays", false, "Whether pions decay in flight. Their muons are particles of their own."},
      {"simulate.pt_min_gev", 0.1, "Lowest pT, in GeV/c. The spectrum is flat in its logarithm.", 0.005, 100},
      {"simulate.pt_max_gev", 1.5, "Highest pT, in GeV/c.", 0.005, 100},
      {"simulate.min_angle_deg", 15.0, "Smallest polar angle. The distribution is flat in the angle.", 1, 179},
      {"simulate.max_angle_deg", 120.0, "Largest polar angle.", 1, 179},
      {"simulate.displaced", 0.3, "Share of the particles that start away from the target, as decays do.", 0, 1},
      {"simulate.material", 1.0, "Factor on scattering and energy loss; 0 gives perfect helices.", 0, 10},
      {"simulate.efficiency", 0.99, "Chance that a crossed straw fires.", 0, 1},
      {"simulate.noise_hits", 1.0, "Mean number of random hits for each collision.", 0, 5000},
  };
  std::ranges::copy(straws::stream_simulation_settings(false), std::back_inserter(settings));
  return settings;
}

std::map<std::string, Schema> file_schemas() {
  Schema geometry{straws::straw_column(ColumnSpec::Need::required, false)};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm"})
    geometry.push_back({name, Type::float64});
  geometry.push_back({"layer", Type::int32, ColumnSpec::Need::required, {"layer_id"}});
  geometry.push_back({"sector", Type::int32, ColumnSpec::Need::required, {"sector_id"}});
  return straws::with_straw_files({{"geometry", geometry}});
}

}  // namespace hitweave::stt
