#include "detectors/stt/health.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/conditions.hpp"
#include "detectors/straws/magnets.hpp"

namespace hitweave::stt {
namespace {

void follow_beam(Conditions& conditions) {
  if (is_stated(conditions, straws::kBeamMomentum) && !is_stated(conditions, "field.bz_t"))
    conditions.settings.set("field.bz_t", straws::solenoid_t_for(conditions.settings.number(straws::kBeamMomentum)));
}

std::string describe_solenoid(const Conditions& conditions) {
  const double bz = conditions.settings.number("field.bz_t");
  const double beam = conditions.settings.number(straws::kBeamMomentum);
  const bool follows = is_stated(conditions, straws::kBeamMomentum) && bz == straws::solenoid_t_for(beam);
  return fmt::format("a solenoid of {} T{}", bz, follows ? fmt::format(", for a beam of {} GeV/c", beam) : "");
}

}  // namespace

RunCondition field_condition() {
  return {"field",     {"field.bz_t", straws::kBeamMomentum},
          {},          "beam.momentum_gev=8.9, with the momentum of your beam; or set field.bz_t",
          follow_beam, describe_solenoid};
}

/// docs/health.md has the shares of sound and unsound samples between which these limits lie.
std::vector<TrackHealth> track_health(const Settings& settings) {
  const bool has_field = settings.number("field.bz_t") != 0;
  TrackHealth health{0.40,
                     50,
                     "The likeliest cause is the other geometry: PandaRoot has one of 4,542 straws, which is built in, "
                     "and one of 4,576, with unrelated ids. Others are a wrong t0 (drift.offsets), another unit than "
                     "the column's name says, a wrong field, and bad alignment.",
                     {{"bad_fits", has_field ? 0.5 : 0.2,
                       tracks_where<std::uint8_t>("chi2", "ndf", [](float chi2, float ndf) { return chi2 > 4 * ndf; }),
                       "have a chi2 of over 4 per degree of freedom. Likely causes are a wrong t0, drift curve or "
                       "unit, bad alignment, and a field where none was stated."}}};
  if (has_field) {
    health.symptoms.push_back(
        {"straight_tracks", 0.5,
         tracks_where("curvature_per_cm", "sigma_curvature_per_cm",
                      [](float curvature, float sigma) { return std::abs(curvature) < 3 * sigma; }),
         "are straight within their errors. Was the solenoid off? Then set field.bz_t=0."});
  }
  return {health};
}

}  // namespace hitweave::stt
