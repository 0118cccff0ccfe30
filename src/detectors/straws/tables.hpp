#pragma once

// The tables that the straw trackers have in common.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/schema.hpp"
#include "math/curve.hpp"

namespace hitweave::straws {

inline constexpr int kMaxStrawId = 1 << 20;

/// The column of straw ids, under all of its names. `lenient` is as in `ColumnSpec`.
ColumnSpec straw_column(ColumnSpec::Need need, bool lenient);

/// The columns of an event's hits: the straw, and a radius or else a drift time.
Schema event_columns();

/// The columns of `mask`, `drift.curve` and `drift.offsets`, added to a detector's own files.
std::map<std::string, Schema> with_straw_files(std::map<std::string, Schema> files);

Schema resolution_columns();
Schema alignment_columns();

/// A curve's table may have this column, and then has a curve for the straws of each radius.
inline constexpr const char* kStrawRadiusColumn = "straw_radius_cm";
bool is_same_radius(double a, double b);

/// r(t) from `drift.curve`, if that is given.
std::optional<math::Curve> load_drift_curve(const Conditions& conditions, double straw_radius);

/// Sigma against the drift radius from `straw.resolution`, if that is given. Both are in cm.
std::optional<math::Curve> load_resolution(const Conditions& conditions, double straw_radius);

/// Where a layer stands, against the drawing. It is turned about its normal, so that its wires lean toward its later
/// straws, and then shifted toward those, and by `depth_cm` along its normal.
struct Move {
  double shift_cm = 0, turn_rad = 0, depth_cm = 0;
};

/// By layer, from `alignment`. One that is not among `layers` is an error.
std::map<int, Move> load_alignment(const Conditions& conditions, const std::set<int>& layers);

struct Channels {
  std::set<int> masked;
  std::map<int, double> time_offsets;

  [[nodiscard]] double time_offset(int straw) const;
};

/// From `mask` and `drift.offsets`. A straw that is not among `ids` is an error.
Channels load_channels(const Conditions& conditions, const std::set<int>& ids);

}  // namespace hitweave::straws
