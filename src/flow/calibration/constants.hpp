#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/straws/tables.hpp"
#include "flow/calibration/setup.hpp"

namespace hitweave::calibration {

inline constexpr int kCurveKnots = 25;
inline constexpr int kSigmaBins = 8;

/// The drift curve and the resolution of the straws that have one radius.
struct Response {
  math::Curve first_curve;     ///< the r(t) that the rounds start from; empty for hits with radii
  std::vector<double> change;  ///< of its radius at each knot
  math::Curve sigma;           ///< against the drift radius

  /// The curve r(t) with the fitted change applied, and made to rise.
  [[nodiscard]] math::Curve radius_of_time() const;
  [[nodiscard]] double mean_sigma() const;
};

enum class Fault : std::uint8_t { dead, hot };

struct Constants {
  std::vector<straws::Move> first_moves, moves;  ///< by layer: those that were given, and the changes of them
  std::vector<double> offsets;                   ///< by straw, in ns
  std::vector<Response> responses;               ///< by kind
  std::optional<Survey::MomentumCheck> momenta;  ///< with the excess that the moves take out of every q/p
  std::map<int, Fault> faults;                   ///< by straw

  [[nodiscard]] double mean_sigma() const;
};

/// From the given alignment and the drift spectra, with the widest resolution that the tracker can search with.
Constants first_constants(const Setup& setup);

/// The given conditions with these constants.
Conditions conditions_with(const Setup& setup, const Constants& constants);

/// Adds a row of numbers to a table whose columns are int32 or float64. Floats keep six decimals.
void add_rounded_row(Table& table, std::initializer_list<double> values);

}  // namespace hitweave::calibration
