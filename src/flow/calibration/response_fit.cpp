#include "flow/calibration/response_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "flow/calibration/neighbours.hpp"
#include "quality/statistics.hpp"

namespace hitweave::calibration {

double fit_offsets(const Setup& setup, const Round& round, Constants& constants) {
  struct Sums {
    double force = 0, weight = 0, speeds = 0;
  };
  std::vector<Sums> of_straw(setup.straws.size());
  std::vector<Sums> of_kind(setup.radii.size());
  for (const FoundTrack& track : round.tracks) {
    for (const Contact& hit : round.of(track)) {
      if (hit.knot < 0) continue;
      const double speed_squared = hit.speed * hit.speed;
      // All straws move at once. With a weight between a hit's own and its residual's, they do not overshoot.
      for (Sums* sums : {&of_straw[hit.straw], &of_kind[setup.straws[hit.straw].kind]}) {
        sums->force += track.weight * hit.side * hit.speed * hit.force();
        sums->weight += track.weight * speed_squared / (hit.sigma * hit.hit_sigma);
        sums->speeds += speed_squared;
      }
    }
  }
  std::vector<Estimate> estimates(of_straw.size());
  for (std::size_t straw = 0; straw < of_straw.size(); ++straw) {
    const Sums& own = of_straw[straw];
    const Sums& all = of_kind[setup.straws[straw].kind];
    if (own.weight > 0)
      estimates[straw] = {constants.offsets[straw] + own.force / own.weight - all.force / all.weight, own.weight};
  }
  const std::vector<double> before = constants.offsets;
  for (int kind = 0; kind < std::ssize(of_kind); ++kind)
    shrink_toward_neighbours(setup, kind, estimates, constants.offsets);
  double squares = 0;
  for (std::size_t straw = 0; straw < of_straw.size(); ++straw)
    squares += of_straw[straw].speeds * std::pow(constants.offsets[straw] - before[straw], 2);
  return std::sqrt(squares / static_cast<double>(round.hits_on_tracks));
}

double fit_resolution(const Setup& setup, const Round& round, double least_cm, Constants& constants) {
  constexpr double kOneSigma = 0.6827;
  constexpr double kHitsOfCommonWidth = 300;  // a bin with so many counts its own width half
  constexpr double kFastestFall = 0.6;        // so that layers which are still off keep their hits
  constexpr double kLeastSigmaCm = 0.001;
  constexpr double kMostLeverage = 3;
  std::vector<std::array<std::vector<double>, kSigmaBins>> sizes(setup.radii.size());
  for (const Contact& hit : round.contacts) {
    if (!hit.is_on_track || hit.sigma > kMostLeverage * hit.hit_sigma) continue;
    const int kind = setup.straws[hit.straw].kind;
    const int bin = std::min(static_cast<int>(hit.fitted_radius / setup.radii[kind] * kSigmaBins), kSigmaBins - 1);
    sizes[kind].at(bin).push_back(std::abs(hit.residual) / hit.sigma * hit.hit_sigma);
  }
  double largest_change = 0;
  for (std::size_t kind = 0; kind < sizes.size(); ++kind) {
    Response& response = constants.responses[kind];
    const double before = response.mean_sigma();
    std::array<double, kSigmaBins> widths{};
    double common = 0;
    double hits = 0;
    for (int bin = 0; bin < kSigmaBins; ++bin) {
      const auto count = static_cast<double>(sizes[kind].at(bin).size());
      widths.at(bin) = quality::quantile(sizes[kind].at(bin), kOneSigma).value_or(0);
      common += count * widths.at(bin);
      hits += count;
    }
    if (hits == 0) continue;
    // At the wire and at the wall the residuals are folded, and look narrower than they are.
    widths.front() = std::max(widths.front(), widths[1]);
    widths.back() = std::max(widths.back(), widths[kSigmaBins - 2]);
    for (int bin = 0; bin < kSigmaBins; ++bin) {
      const auto count = static_cast<double>(sizes[kind].at(bin).size());
      const double width = std::lerp(common / hits, widths.at(bin), count / (count + kHitsOfCommonWidth));
      double& sigma = response.sigma.y[bin];
      sigma = std::min(std::max({width, kFastestFall * sigma, least_cm, kLeastSigmaCm}),
                       setup.survey.widest_sigma * setup.radii[kind]);
    }
    largest_change = std::max(largest_change, std::abs(response.mean_sigma() / before - 1));
  }
  return largest_change;
}

}  // namespace hitweave::calibration
