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

template <class Finding>
std::vector<std::string> first_findings(const Setup& setup, Finding finding_of) {
  constexpr std::size_t kMostShown = 4;
  std::vector<std::string> findings;
  std::size_t count = 0;
  for (std::size_t index = 0; index < setup.survey.layers.size(); ++index) {
    const std::string finding = finding_of(index);
    if (!finding.empty() && ++count <= kMostShown)
      findings.push_back(fmt::format("layer {} {}", setup.survey.layers[index].label, finding));
  }
  if (count > kMostShown) findings.push_back(fmt::format("and so on for {} more", count - kMostShown));
  return findings;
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

std::vector<std::string> misfits_among(const Setup& setup, const std::vector<LayerFigures>& layers) {
  return first_findings(setup, [&](std::size_t index) { return misfit_of(layers[index], layers); });
}

std::vector<std::string> excessive_moves(const Setup& setup, const Constants& constants, double leeway) {
  constexpr double kMostTurnRad = 0.02;
  constexpr double kMostDepthCm = 0.4;
  // The fit spreads one layer's fault over all layers. Subtracting their median undoes that.
  const auto usual_move = [&](double straws::Move::*part) {
    std::vector<double> values;
    for (const straws::Move& move : constants.moves) values.push_back(move.*part);
    return quality::median(values).value();
  };
  const double usual_turn = usual_move(&straws::Move::turn_rad);
  const double usual_depth = usual_move(&straws::Move::depth_cm);
  return first_findings(setup, [&](std::size_t index) -> std::string {
    const straws::Move& move = constants.moves[index];
    const double turn = move.turn_rad - usual_turn;
    const double depth = move.depth_cm - usual_depth;
    if (!(std::abs(move.shift_cm) < leeway * setup.survey.layers[index].straw_radius))
      return fmt::format("seems shifted by {:.2f} cm", move.shift_cm);
    if (std::abs(depth) > leeway * kMostDepthCm) return fmt::format("seems {:.1f} cm off in depth", depth);
    if (std::abs(turn) > leeway * kMostTurnRad) return fmt::format("seems turned by {:.3f} rad", turn);
    return "";
  });
}

}  // namespace hitweave::calibration
