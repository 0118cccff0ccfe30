#include "flow/calibration/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace hitweave::calibration {
namespace {

constexpr double kShiftCm = 0.1;
constexpr double kDepthCm = 0.1;
constexpr double kTurnRad = 0.002;
constexpr double kRadiusShare = 0.1;

}  // namespace

Parameters::Parameters(const Setup& setup, bool with_times)
    : setup_(setup),
      n_layers_(setup.survey.track_parameters > 0 ? static_cast<int>(setup.survey.layers.size()) : 0),
      first_turn_(setup.survey.aligns_depth ? 2 * n_layers_ : n_layers_),
      n_alignment_(first_turn_),
      n_knots_(with_times ? kCurveKnots * static_cast<int>(setup.radii.size()) : 0) {
  std::map<int, int> turn_of_group;
  for (int layer = 0; layer < n_layers_ && setup.survey.track_parameters > 2; ++layer) {
    const auto [turn, is_new] = turn_of_group.try_emplace(setup.survey.layers[layer].turn_group, n_alignment_);
    turn_of_layer_.push_back(turn->second);
    n_alignment_ += is_new ? 1 : 0;
  }
}

void Parameters::slopes_of(const Contact& contact, std::vector<Slope>& slopes) const {
  const Setup::Straw& straw = setup_.straws[contact.straw];
  slopes.clear();
  if (n_layers_ > 0) {
    const double cos = std::cos(contact.angle);
    slopes.push_back({straw.layer, kShiftCm * cos});
    if (first_turn_ > n_layers_) slopes.push_back({n_layers_ + straw.layer, -kDepthCm * std::sin(contact.angle)});
    if (!turn_of_layer_.empty()) slopes.push_back({turn_of_layer_[straw.layer], kTurnRad * contact.along * cos});
  }
  if (n_knots_ == 0 || contact.knot < 0) return;
  const int knot = n_alignment_ + straw.kind * kCurveKnots + contact.knot;
  const double unit = contact.side * kRadiusShare * setup_.radii[straw.kind];
  slopes.push_back({knot, unit * (1 - contact.share)});
  slopes.push_back({knot + 1, unit * contact.share});
}

template <class Own, class Visit>
void Parameters::for_each(Own& constants, Visit visit) const {
  for (int layer = 0; layer < n_layers_; ++layer) {
    visit(layer, constants.moves[layer].shift_cm, kShiftCm);
    if (first_turn_ > n_layers_) visit(n_layers_ + layer, constants.moves[layer].depth_cm, kDepthCm);
    if (!turn_of_layer_.empty()) visit(turn_of_layer_[layer], constants.moves[layer].turn_rad, kTurnRad);
  }
  for (int knot = 0; knot < n_knots_; ++knot) {
    visit(n_alignment_ + knot, constants.responses[knot / kCurveKnots].change[knot % kCurveKnots],
          kRadiusShare * setup_.radii[knot / kCurveKnots]);
  }
}

std::vector<double> Parameters::values_in(const Constants& constants) const {
  std::vector<double> values(size());
  for_each(constants, [&](int i, double constant, double unit) { values[i] = constant / unit; });
  return values;
}

void Parameters::set(const std::vector<double>& values, Constants& constants) const {
  for_each(constants, [&](int i, double& constant, double unit) { constant = values[i] * unit; });
}

std::vector<Mode> Parameters::named_modes(const Constants& constants) const {
  using Layer = Survey::Layer;
  const Survey& survey = setup_.survey;
  std::vector<Mode> modes;
  if (n_layers_ == 0) return modes;
  const auto begin = [&](const char* name, bool is_never_seen) -> std::vector<double>& {
    return modes.emplace_back(Mode{name, std::vector<double>(n_alignment_), is_never_seen}).pattern;
  };
  const auto add_move = [&](const char* name, int axis, const std::function<double(const Layer&)>& size) {
    std::vector<double>& pattern = begin(name, true);
    for (int layer = 0; layer < n_layers_; ++layer) {
      const Layer& own = survey.layers[layer];
      pattern[layer] = size(own) * own.across.at(axis) / kShiftCm;
      if (survey.aligns_depth) pattern[n_layers_ + layer] = size(own) * own.normal.at(axis) / kDepthCm;
    }
  };
  const auto add_turn = [&](const char* name, bool is_never_seen, const std::function<double(const Layer&)>& size) {
    std::vector<double>& pattern = begin(name, is_never_seen);
    for (int layer = 0; layer < n_layers_; ++layer) pattern[turn_of_layer_[layer]] = size(survey.layers[layer]);
  };
  const auto alike = [](const Layer& /*own*/) { return 1.0; };
  const auto by_z = [middle = (survey.layers.front().z + survey.layers.back().z) / 2](const Layer& own) {
    return own.z - middle;
  };
  for (int axis = 0; axis < (survey.track_parameters == 2 ? 1 : 2); ++axis) {
    add_move("a shift of all layers together", axis, alike);
    add_move("shifts in proportion to z", axis, by_z);
  }
  if (survey.track_parameters == 5) {
    add_move("shifts that bend like a track, which would add to every q/p", 0, &Layer::bend_cm);
    if (constants.momenta) modes.back().known = constants.momenta->excess_qop;
  }
  if (survey.aligns_depth) {
    add_move("a move of all layers along z", 2, alike);
    add_move("a stretch along z", 2, by_z);
  }
  if (turn_of_layer_.empty()) return modes;
  const auto shear = [](const Layer& own) { return own.across[0] * own.across[0] - own.across[1] * own.across[1]; };
  add_turn("a turn of all layers together", true, alike);
  add_turn("a twist along z", false, by_z);
  add_turn("a shear, which changes the angle between the wires of the views", false, shear);
  add_turn("a shear in proportion to z", false, [&](const Layer& own) { return shear(own) * by_z(own); });
  return modes;
}

}  // namespace hitweave::calibration
