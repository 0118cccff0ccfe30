#include "flow/calibration/layer_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "flow/calibration/straw_faults.hpp"
#include "quality/statistics.hpp"

namespace hitweave::calibration {
namespace {

constexpr double kLeastHits = 50;

template <class Figure>
double usual(const std::vector<LayerFigures>& layers, Figure figure) {
  std::vector<double> values;
  for (const LayerFigures& layer : layers) {
    if (layer.on_tracks >= kLeastHits) values.push_back(figure(layer));
  }
  return quality::median(values).value_or(0);
}

/// Empty if there is nothing wrong.
std::string misfit_of(const LayerFigures& own, const std::vector<LayerFigures>& layers) {
  constexpr double kLeastFitting = 0.7;
  constexpr double kMostWidening = 1.5;
  const auto used = [](const LayerFigures& layer) { return layer.on_tracks / layer.hits; };
  if (own.hits < kLeastHits) return "";
  if (used(own) < usual(layers, used) / 2 && own.efficiency() < 0.5)
    return fmt::format("has only {:.0f} % of its hits on tracks", 100 * used(own));
  if (own.fired >= kLeastHits && own.fitting < kLeastFitting * own.fired)
    return fmt::format("fits only {:.0f} % of the tracks that make it fire", 100 * own.fitting / own.fired);
  const double widening = own.pull / usual(layers, [](const LayerFigures& layer) { return layer.pull; });
  if (own.on_tracks >= kLeastHits && widening > kMostWidening)
    return fmt::format("has residuals {:.1f} times as wide as the others'", widening);
  return "";
}

std::string excess_of(const straws::Move& move, double straw_radius) {
  constexpr double kMostTurnRad = 0.02;
  constexpr double kMostDepthCm = 0.4;
  if (std::abs(move.shift_cm) > straw_radius) return fmt::format("seems shifted by {:.2f} cm", move.shift_cm);
  if (std::abs(move.depth_cm) > kMostDepthCm) return fmt::format("seems {:.1f} cm off in depth", move.depth_cm);
  if (std::abs(move.turn_rad) > kMostTurnRad) return fmt::format("seems turned by {:.3f} rad", move.turn_rad);
  return "";
}

}  // namespace

std::vector<LayerFigures> figures_of_layers(const Setup& setup, const Round& round) {
  std::vector<LayerFigures> layers(setup.survey.layers.size());
  std::vector<std::vector<double>> residuals(layers.size());
  std::vector<std::vector<double>> pulls(layers.size());
  for (const int straw : setup.straw_of_row) {
    if (straw >= 0) ++layers[setup.straws[straw].layer].hits;
  }
  for (const Contact& contact : round.contacts) {
    const int index = setup.straws[contact.straw].layer;
    LayerFigures& layer = layers[index];
    if (contact.is_on_track) {
      residuals[index].push_back(contact.residual);
      pulls[index].push_back(contact.residual / contact.sigma);
    }
    if (!is_well_inside(setup, contact)) continue;
    ++layer.crossed;
    layer.fired += contact.row >= 0 ? 1 : 0;
    layer.fitting += contact.is_on_track ? 1 : 0;
  }
  for (std::size_t index = 0; index < layers.size(); ++index) {
    layers[index].on_tracks = static_cast<double>(residuals[index].size());
    layers[index].median_cm = quality::median(residuals[index]).value_or(0);
    layers[index].width_cm = quality::width(residuals[index]).value_or(0);
    layers[index].pull = quality::width(pulls[index]).value_or(0);
  }
  return layers;
}

void refuse_wrong_layers(const Setup& setup, const Constants& constants, const std::vector<LayerFigures>& layers) {
  std::string findings;
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const Survey::Layer& layer = setup.survey.layers[index];
    std::string finding = misfit_of(layers[index], layers);
    if (finding.empty()) finding = excess_of(constants.moves[index], layer.straw_radius);
    if (!finding.empty()) findings += fmt::format("{}layer {} {}", findings.empty() ? "" : "; ", layer.label, finding);
  }
  if (findings.empty()) return;
  throw InputError(
      fmt::format("the drawing does not fit the hits: {}. Check the angle of the wires, the place, the pitch "
                  "and the order of the straws there, and their cables; or mask those layers",
                  findings));
}

}  // namespace hitweave::calibration
