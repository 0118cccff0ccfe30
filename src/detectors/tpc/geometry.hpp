#pragma once

#include <vector>

#include "detectors/tpc/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::tpc {

struct PadRow {
  double x, half_width, pad_length;
};

std::vector<PadRow> built_in_rows(const std::string& layout);

/// From `geometry`, or else the built-in `layout`.
std::vector<PadRow> rows_of(const Conditions& conditions);

/// 1 for each masked line of an event. Empty without a mask.
std::vector<int> masked_lines(const Conditions& conditions, int n_rows);

std::vector<RowSteps> row_steps(const std::vector<int>& masked, int n_rows);

/// The azimuth of a sector's x axis.
double axis_of(int sector);

/// The field, the clusters' errors and the cuts, without the tables.
Model model_of(const Settings& settings);

Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::tpc
