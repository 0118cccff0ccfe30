#include "flow/calibration/calibrate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "detectors/registry.hpp"
#include "flow/calibration/global_fit.hpp"
#include "flow/calibration/response_fit.hpp"
#include "flow/calibration/straw_faults.hpp"
#include "flow/calibration/summary.hpp"

namespace hitweave::calibration {
namespace {

constexpr std::size_t kLeastTracks = 500;
constexpr std::size_t kLeastHitsOnTracks = 10000;
constexpr double kLeastShareOnTracks = 0.4;

[[noreturn]] void refuse_few_on_tracks(const Setup& setup, const Round& round) {
  throw InputError(fmt::format(
      "only {:.0f} % of the hits are on tracks, so the drawing does not fit them. Check the angles of the wires, the "
      "order of the layers and of the straws, the cables{} and the units; and mask the straws that are all noise",
      100 * round.share_on_tracks(), setup.detector.condition.name == "field" ? ", the field" : ""));
}

void refuse_few_tracks(const Setup& setup, const Round& round) {
  if (round.tracks.size() >= kLeastTracks && round.hits_on_tracks >= kLeastHitsOnTracks) return;
  if (round.share_on_tracks() < kLeastShareOnTracks && round.hits_searched > kLeastTracks)
    refuse_few_on_tracks(setup, round);
  throw InputError(fmt::format(
      "too few tracks: these hits give {} with {} hits, and a calibration needs {} with {}. Give it more events",
      round.tracks.size(), round.hits_on_tracks, kLeastTracks, kLeastHitsOnTracks));
}

void refuse_input(const Setup& setup) {
  const std::size_t hits = setup.straw_of_row.size();
  if (hits > kMostHits) throw InputError(fmt::format("a calibration takes {} hits at most, not {}", kMostHits, hits));
  if (!setup.has_times && setup.survey.track_parameters == 0) {
    throw InputError(
        fmt::format("{} is calibrated from drift times and is not aligned, so hits with radii leave nothing to find",
                    setup.detector.name));
  }
  if (const auto unknown = static_cast<std::size_t>(std::ranges::count(setup.straw_of_row, -1)); 2 * unknown > hits)
    throw InputError(
        fmt::format("{} of {} hits are in straws that the drawing lacks, or that are masked", unknown, hits));
}

/// Tracks and constants improve each other in turn. The first rounds assume a poor resolution, so that they find tracks
/// in spite of the alignment, and leave the times alone until that has settled.
class Rounds {
 public:
  Rounds(flow::Pipeline& pipeline, const Setup& setup)
      : pipeline_(pipeline), setup_(setup), constants_(first_constants(setup)) {}

  Calibration run(const std::function<void(const std::string&)>& say) {
    constexpr int kMostRounds = 40;
    constexpr double kRunningAway = 3;  // times the largest sound move
    Round round = find_tracks();
    const Snapshot before(setup_, round);
    for (int number = 1; number <= kMostRounds && !has_converged_; ++number) {
      const double sigma = constants_.mean_sigma();
      const double step = improve(round);
      add_rounded_row(history_, {static_cast<double>(number), static_cast<double>(round.tracks.size()),
                                 round.share_on_tracks(), sigma, step});
      say(fmt::format("round {}: {} tracks with a resolution of {:.0f} um; the constants move by {:.1f} um", number,
                      round.tracks.size(), 1e4 * sigma, 1e4 * step));
      if (!excessive_moves(setup_, constants_, kRunningAway).empty()) break;
      round = find_tracks();
    }
    const BadStraws bad = find_bad_straws(setup_, round);
    refuse_wrong_drawing(round, bad.swaps);
    constants_.faults = bad.faults;
    round = find_tracks();
    refuse_unless_sound(round);

    const Snapshot after(setup_, round);
    Calibration found{conditions_with(setup_, constants_), before_and_after(setup_, before, after), {}};
    found.figures.tables.push_back(history_);
    found.summary = summary_of(setup_, constants_, found.conditions, after, fixed_modes_);
    return found;
  }

 private:
  Round find_tracks() {
    pipeline_.set_conditions(conditions_with(setup_, constants_));
    Round round(setup_, constants_, pipeline_.run(setup_.batch));
    refuse_few_tracks(setup_, round);
    return round;
  }

  /// Returns by how much the residuals move.
  double improve(const Round& round) {
    constexpr double kSettled = 0.15, kConverged = 0.05;  // of the resolution
    constexpr double kSteadySigma = 0.015;
    constexpr double kSigmaPerStep = 2;
    constexpr double kShareOfError = 0.6;
    const double sigma = constants_.mean_sigma();
    const bool with_times = setup_.has_times && (has_settled_ || setup_.survey.track_parameters == 0);
    if (has_settled_ && round.momenta) {
      const double before = constants_.momenta ? constants_.momenta->excess_qop : 0;
      constants_.momenta = {before + round.momenta->excess_qop, round.momenta->source};
    }
    const GlobalStep global = fit_globally(setup_, round, with_times, constants_);
    const double step = std::hypot(global.size_cm, with_times ? fit_offsets(setup_, round, constants_) : 0);
    const double sigma_change = fit_resolution(setup_, round, std::min(kSigmaPerStep * step, sigma), constants_);
    fixed_modes_ = global.fixed_modes;
    // Each round finds slightly different tracks, so the offsets always move by a part of their statistical error.
    const double noise = with_times ? kShareOfError * std::sqrt(static_cast<double>(setup_.straws.size()) /
                                                                static_cast<double>(round.hits_on_tracks))
                                    : 0;
    has_converged_ =
        has_settled_ && step < std::clamp(noise, kConverged, kSettled) * sigma && sigma_change < kSteadySigma;
    has_settled_ = has_settled_ || (step < kSettled * sigma && sigma_change < kSettled);
    return step;
  }

  void refuse_wrong_drawing(const Round& round, const std::string& swaps) const {
    std::vector<std::string> findings = misfits_among(setup_, figures_of_layers(setup_, round));
    for (const std::string& finding : excessive_moves(setup_, constants_, 1)) findings.push_back(finding);
    if (!swaps.empty()) findings.insert(findings.begin(), swaps);
    if (findings.empty()) return;
    throw InputError(
        fmt::format("the drawing does not fit the hits: {}. Check the cables there, the angle of the wires, and the "
                    "place, pitch and order of the straws; or mask them",
                    fmt::join(findings, "; ")));
  }

  void refuse_unless_sound(const Round& round) const {
    constexpr double kWorstSigma = 0.15;  // of the radius
    if (round.share_on_tracks() < kLeastShareOnTracks) refuse_few_on_tracks(setup_, round);
    for (std::size_t kind = 0; kind < setup_.radii.size(); ++kind) {
      const double sigma = constants_.responses[kind].mean_sigma();
      if (sigma < std::min(kWorstSigma, 0.9 * setup_.survey.widest_sigma) * setup_.radii[kind]) continue;
      throw InputError(
          fmt::format("the hits miss their tracks by {:.0f} um at best, which is no straw's resolution. Likely causes "
                      "are a drawing with a wrong pitch, depth or angle, a trigger time that jitters, and a field that "
                      "is not stated rightly",
                      1e4 * sigma));
    }
    if (has_converged_) return;
    throw InputError(
        fmt::format("the constants still move by {:.0f} um after {} rounds. Likely causes are too few tracks, tracks "
                    "that are all alike, and layers that are over half a straw's radius from the drawing",
                    1e4 * history_["step_cm"].number(history_.rows() - 1), history_.rows()));
  }

  flow::Pipeline& pipeline_;
  const Setup& setup_;
  Constants constants_;
  bool has_settled_ = false, has_converged_ = false;
  std::vector<std::string> fixed_modes_;
  Table history_{"rounds",
                 {{"round", Type::int32},
                  {"tracks", Type::int32},
                  {"share_on_tracks", Type::float64},
                  {"sigma_cm", Type::float64},
                  {"step_cm", Type::float64}}};
};

}  // namespace

Options options_for(const Detector& detector, Options options) {
  if (detector.survey == nullptr)
    throw InputError(fmt::format("calibrate takes the straw trackers straws, ft and stt, and not {}", detector.name));
  options.tables = {"tracks", "residuals"};
  options.steps.clear();
  return options;
}

Calibration calibrate(flow::Pipeline& pipeline, const Batch& hits, const std::function<void(const std::string&)>& say) {
  const Setup setup(pipeline.detector(), pipeline.conditions(), hits);
  refuse_input(setup);
  return Rounds(pipeline, setup).run(say);
}

}  // namespace hitweave::calibration

hitweave::Calibration hitweave::calibrate(std::string_view detector, const Conditions& conditions, const Batch& hits,
                                          const Options& options) {
  const Detector& own = detector_named(detector);
  const Options chosen = calibration::options_for(own, options);
  flow::Pipeline pipeline(own, conditions, compute::open_devices(chosen), chosen);
  return calibration::calibrate(pipeline, hits, [](const std::string& /*line*/) {});
}
