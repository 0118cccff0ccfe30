#pragma once

// The tables that PANDA's two straw trackers have in common.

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

/// r(t) from `drift.curve`, if that is given.
std::optional<math::Curve> load_drift_curve(const Conditions& conditions, double straw_radius);

struct Channels {
  std::set<int> masked;
  std::map<int, double> time_offsets;

  [[nodiscard]] double time_offset(int straw) const;
};

/// From `mask` and `drift.offsets`. A straw that is not among `ids` is an error.
Channels load_channels(const Conditions& conditions, const std::set<int>& ids);

}  // namespace hitweave::straws
