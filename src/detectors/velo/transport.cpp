#include "detectors/velo/transport.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace hitweave::velo {
namespace {

/// The kink in each projection is this over the momentum: at a module with its share of the RF foil, and in the foil
/// before the first one. Now and then it is several times as large.
constexpr double kModuleKinkGev = 0.0015;
constexpr double kFoilKinkGev = 0.0018;
constexpr double kHardScatterChance = 0.03;
constexpr double kHardScatterFactor = 3;

constexpr double kAbsorptionChance = 0.005;
constexpr double kSensorEfficiency = 0.99;
constexpr double kThicknessMm = 0.2;
constexpr double kDiffusionMm = 0.007;

/// A slow electron leaves a long, curling trail.
constexpr double kTrailChance = 0.03;
constexpr double kMeanTrailMm = 0.4;
constexpr double kStepMm = 0.014;

/// `x` and `y` are the sensor's own.
std::optional<Pixel> pixel_at(const Model& model, int sensor, double x, double y) {
  const float* centres = model.column_centre;
  const auto above = static_cast<int>(std::lower_bound(centres + 1, centres + lhcb::kColumns - 1, x) - centres);
  const int column = centres[above] - x < x - centres[above - 1] ? above : above - 1;
  if (std::abs(x - centres[column]) > std::max(model.column_step[column], model.column_step[above - 1]) * 0.5001 ||
      y < 0 || y >= lhcb::kRows * double{kRowPitchMm})
    return std::nullopt;
  return Pixel{sensor, column, static_cast<int>(y / kRowPitchMm)};
}

}  // namespace

Transport::Transport(const Model& model) : model_(model), by_z_(kSensors) {
  std::iota(by_z_.begin(), by_z_.end(), 0);
  std::ranges::stable_sort(by_z_, {}, [&](int sensor) { return model.transform[2][2][sensor]; });
}

bool Transport::light(int sensor, const Line& line, math::Random& random, std::vector<Pixel>& pixels) const {
  // The inverse of a rotation is its transpose.
  const auto along = [&](int own_axis, double x, double y) {
    return model_.transform[0][own_axis][sensor] * x + model_.transform[1][own_axis][sensor] * y;
  };
  const double dx = line.x - model_.transform[0][2][sensor];
  const double dy = line.y - model_.transform[1][2][sensor];
  double x = along(0, dx, dy);
  double y = along(1, dx, dy);
  if (!pixel_at(model_, sensor, x, y)) return false;
  if (!random.chance(kSensorEfficiency)) return true;
  const auto add = [&](double at_x, double at_y) {
    if (const std::optional<Pixel> pixel = pixel_at(model_, sensor, at_x, at_y)) pixels.push_back(*pixel);
  };
  const int steps = 3 + static_cast<int>(std::min(kThicknessMm * std::hypot(line.tx, line.ty) / kStepMm, 100.0));
  for (int step = 0; step < steps; ++step) {
    const double depth = kThicknessMm * ((step + 0.5) / steps - 0.5);
    const double at_x = x + depth * along(0, line.tx, line.ty) + kDiffusionMm * random.normal();
    add(at_x, y + depth * along(1, line.tx, line.ty) + kDiffusionMm * random.normal());
  }
  if (!random.chance(kTrailChance)) return true;
  double angle = random.uniform(0, 2 * math::kPi);
  for (auto left = static_cast<int>(kMeanTrailMm * random.exponential() / kStepMm); left > 0; --left) {
    add(x, y);
    angle += 0.15 * random.normal();
    x += kStepMm * math::cos(angle);
    y += kStepMm * math::sin(angle);
  }
  return true;
}

Transport::Fate Transport::follow(const Particle& particle, math::Random& random, std::vector<Pixel>& pixels) const {
  constexpr double kOutermostMm = 60;
  const double pz_over_pt = math::sinh(particle.eta);
  const double p = particle.pt * std::sqrt(1 + pz_over_pt * pz_over_pt);
  const double slope = 1 / std::copysign(std::max(std::abs(pz_over_pt), 0.01), pz_over_pt);
  Line line{particle.x, particle.y, particle.z, slope * math::cos(particle.phi), slope * math::sin(particle.phi)};
  const auto scatter = [&](double kink_gev) {
    const double path = std::sqrt(1 + slope * slope);
    const double kink =
        kink_gev / p * path * std::sqrt(path) * (random.chance(kHardScatterChance) ? kHardScatterFactor : 1);
    line.tx += kink * random.normal();
    line.ty += kink * random.normal();
  };
  Fate fate;
  int last_module = -1;
  for (int i = 0; i < kSensors && !fate.was_absorbed; ++i) {
    const int sensor = by_z_[slope > 0 ? i : kSensors - 1 - i];
    const double step = model_.transform[2][2][sensor] - line.z;
    if (step * slope < 0) continue;
    line = {line.x + line.tx * step, line.y + line.ty * step, line.z + step, line.tx, line.ty};
    if (std::max(std::abs(line.x), std::abs(line.y)) > kOutermostMm) break;
    if (!light(sensor, line, random, pixels)) continue;
    if (fate.crossings++ == 0) scatter(kFoilKinkGev);
    if (sensor / lhcb::kSensorsPerModule != last_module) scatter(kModuleKinkGev);
    last_module = sensor / lhcb::kSensorsPerModule;
    fate.was_absorbed = random.chance(kAbsorptionChance);
  }
  return fate;
}

}  // namespace hitweave::velo
