#include "detectors/velo/health.hpp"

#include <fmt/format.h>

#include "detectors/velo/tracks/step.hpp"

namespace hitweave::velo {
namespace {

/// Tracks pass the true beam line on all sides alike. One that is 0.07 mm off has 70 % of them on one side.
Symptom passing_on_one_side(std::string name, std::string_view axis, float at_zero, float slope, float side) {
  constexpr double kLargestShare = 0.7;
  const auto is_there = [=](float place, float z) { return side * (place - at_zero - slope * z) > 0; };
  return {std::move(name), kLargestShare, tracks_where(axis == "x" ? "x_mm" : "y_mm", "z_mm", is_there),
          fmt::format("pass the beam line at a {1} {0}, so it is not where beam.{0}_mm = {2:g} puts it. The true line "
                      "lies twice as far from it as the tracks' median {0}_mm does.",
                      axis, side > 0 ? "larger" : "smaller", at_zero)};
}

}  // namespace

std::vector<TrackHealth> track_health(const Settings& settings) {
  constexpr float kBadChi2PerDegree = 5;
  const tracks::Beam beam = tracks::beam_in(settings);
  const auto fits_badly = [](float chi2, float hits) { return chi2 > kBadChi2PerDegree * (2 * hits - 4); };
  return {{.least_on_tracks = 0.4,
           .hits_per_track = 6,
           .if_few_on_tracks = "Check the geometry and the beam line, and mask noisy pixels.",
           .symptoms = {{"bad_fits", 0.3, tracks_where<std::uint8_t>("chi2", "n_hits", fits_badly),
                         "have a chi2 above 5 for each degree of freedom. Check the geometry."},
                        passing_on_one_side("tracks_left_of_beam", "x", beam.x, beam.tx, 1),
                        passing_on_one_side("tracks_right_of_beam", "x", beam.x, beam.tx, -1),
                        passing_on_one_side("tracks_above_beam", "y", beam.y, beam.ty, 1),
                        passing_on_one_side("tracks_below_beam", "y", beam.y, beam.ty, -1)},
           .searched_column = "n_clusters"}};
}

}  // namespace hitweave::velo
