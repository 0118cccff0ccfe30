#include "hitweave/extrapolate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "detectors/registry.hpp"

namespace hitweave {

Table extrapolate(std::string_view detector, const Conditions& conditions, const Table& tracks, double z_cm) {
  constexpr double kFarthestCm = 5000;
  const Detector& own = detector_named(detector);
  if (own.extrapolate == nullptr) throw InputError(fmt::format("{} has no tracks that can be extrapolated", detector));
  if (!(std::abs(z_cm) <= kFarthestCm))
    throw InputError(fmt::format("z_cm must be within {} cm of the target, not {}", kFarthestCm, z_cm));
  if (std::ranges::any_of(tracks.columns, [&](const Column& column) { return column.size() != tracks.rows(); }))
    throw InputError("the columns of the tracks differ in length");
  require_stated(own, conditions);
  return own.extrapolate(completed(own, conditions), tracks, z_cm);
}

}  // namespace hitweave
