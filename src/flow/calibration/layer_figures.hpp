#pragma once

#include <string>
#include <vector>

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

/// How well a layer fits the tracks of one round. A figure that cannot be counted is 0.
struct LayerFigures {
  double hits = 0, on_tracks = 0;
  double crossed = 0, fired = 0, fitting = 0;  ///< of the straws that tracks go well inside of
  double median_cm = 0, width_cm = 0, pull = 0;

  [[nodiscard]] double efficiency() const { return crossed > 0 ? fired / crossed : 0; }
};

std::vector<LayerFigures> figures_of_layers(const Setup& setup, const Round& round);

/// A finding for each of the first few layers that do not fit the others.
std::vector<std::string> misfits_among(const Setup& setup, const std::vector<LayerFigures>& layers);

/// The same for those that are further from the drawing than an alignment should move them, times `leeway`.
std::vector<std::string> excessive_moves(const Setup& setup, const Constants& constants, double leeway);

}  // namespace hitweave::calibration
