#pragma once

#include <string>
#include <vector>

#include "flow/calibration/layer_figures.hpp"
#include "hitweave/calibrate.hpp"

namespace hitweave::calibration {

/// What is kept of the first round and of the last, for a user to compare.
struct Snapshot {
  std::vector<LayerFigures> layers;
  std::vector<double> residuals;  ///< a histogram
  std::size_t tracks;
  double share_on_tracks;

  Snapshot(const Setup& setup, const Round& round);
};

/// The tables `layers` and `residual_spectrum`.
Tables before_and_after(const Setup& setup, const Snapshot& before, const Snapshot& after);

std::vector<std::string> summary_of(const Setup& setup, const Constants& constants, const Conditions& found,
                                    const Snapshot& after, const std::vector<std::string>& fixed_modes);

}  // namespace hitweave::calibration
