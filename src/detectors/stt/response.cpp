#include "detectors/stt/response.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hitweave::stt {
namespace {

/// PandaRoot's polynomial t(r) for Ar/CO2 80/20 at 2 bar, without its constant term.
math::Curve panda_drift_curve(double straw_radius) {
  constexpr int kSteps = 100;
  math::Curve curve;
  for (int step = 0; step <= kSteps; ++step) {
    const double r = 0.5 * step / kSteps;
    curve.x.push_back(r * (149.0671 + r * (-194.7376 + r * (2764.081 - r * 2129.739))));
    curve.y.push_back(straw_radius * step / kSteps);
  }
  return curve;
}

/// A measured curve is often flat before the first electrons arrive and after the last.
math::Curve rising_part(const math::Curve& curve) {
  const auto first = std::upper_bound(curve.y.begin(), curve.y.end(), curve.y.front()) - curve.y.begin() - 1;
  const auto last = std::lower_bound(curve.y.begin(), curve.y.end(), curve.y.back()) - curve.y.begin() + 1;
  if (last - first < 2) throw InputError("drift.curve must rise with time");
  return {{curve.x.begin() + first, curve.x.begin() + last}, {curve.y.begin() + first, curve.y.begin() + last}};
}

}  // namespace

Response load_response(const Conditions& conditions, const Geometry& geometry) {
  constexpr double kLargestOffsetNs = 1e5;
  constexpr double kShortestDriftNs = 10;
  const double radius = conditions.settings.number("straw.radius_cm");
  math::Curve curve = rising_part(straws::load_drift_curve(conditions, radius).value_or(panda_drift_curve(radius)));
  const double start = curve.x.front();
  for (double& time : curve.x) time -= start;
  if (curve.x.back() < kShortestDriftNs || curve.x.back() > straws::kLongestDriftNs) {
    throw InputError(fmt::format("drift.curve must rise over {} to {} ns, not {}", kShortestDriftNs,
                                 straws::kLongestDriftNs, curve.x.back()));
  }
  Response response{radius, conditions.settings.number("straw.sigma_cm"), curve, start,
                    straws::load_channels(conditions, geometry.ids())};
  for (const Tube& tube : geometry.tubes) {
    if (std::abs(response.time_offset(tube.id)) <= kLargestOffsetNs) continue;
    throw InputError(fmt::format("the time offset of straw {} is {} ns; the limit is {}", tube.id,
                                 response.time_offset(tube.id), kLargestOffsetNs));
  }
  return response;
}

}  // namespace hitweave::stt
