#include "detectors/tpc/transport.hpp"

#include <algorithm>
#include <cmath>

#include "physics/material.hpp"

namespace hitweave::tpc {
namespace {

constexpr double kStep = 1;
constexpr double kLongestPath = 750;

struct State {
  double x, y, z, along_x, along_y;
};

/// Series serve, as no step turns by more than a few tenths of a radian.
State advanced(const State& from, double path, double turn, double tan_dip) {
  const double t2 = turn * turn;
  const double sinc = 1 - t2 / 6 * (1 - t2 / 20 * (1 - t2 / 42));
  const double sag = turn / 2 * (1 - t2 / 12 * (1 - t2 / 30 * (1 - t2 / 56)));
  const double cos_turn = 1 - turn * sag;
  const double sin_turn = turn * sinc;
  return {from.x + path * (sinc * from.along_x - sag * from.along_y),
          from.y + path * (sinc * from.along_y + sag * from.along_x), from.z + path * tan_dip,
          cos_turn * from.along_x - sin_turn * from.along_y, cos_turn * from.along_y + sin_turn * from.along_x};
}

/// Multiple scattering and ionisation over one step.
void cross_gas(const Model& model, double material, Particle& particle, State& state, math::Random& random) {
  const double secant = std::sqrt(1 + particle.tan_dip * particle.tan_dip);
  const double length = material * kStep * secant;
  const double p = particle.pt * secant;
  const double energy = std::sqrt(p * p + particle.mass * particle.mass);
  const double angle = std::sqrt(model.scattering_per_cm * length *
                                 physics::scattering_factor(1 / (p * p), particle.mass * particle.mass));
  state = advanced(state, 0, std::clamp(angle * secant * random.normal(), -0.3, 0.3), 0);
  particle.tan_dip += angle * secant * secant * random.normal();

  const double loss = kGasDensity * length * physics::mean_loss_gev_cm2_per_gram(physics::kNeon, p / particle.mass);
  const double left = std::max(energy - loss + std::sqrt(kStragglingGev * loss) * random.normal(), particle.mass);
  particle.pt = std::sqrt((left * left - particle.mass * particle.mass) / (1 + particle.tan_dip * particle.tan_dip));
}

}  // namespace

Transport::Transport(std::vector<PadRow> rows, const Model& model, double material)
    : rows_(std::move(rows)), model_(model), material_(material) {
  for (const PadRow& row : rows_) row_x_.push_back(row.x);
  for (int sector = 0; sector < kSectorsPerSide; ++sector) {
    axis_cos_.push_back(math::cos(axis_of(sector)));
    axis_sin_.push_back(math::sin(axis_of(sector)));
  }
}

std::vector<Crossing> Transport::follow(Particle particle, math::Random& random) const {
  const double inner_cage = row_x_.front() - 6;
  const double outer_cage = row_x_.back() + 8;
  const double lowest_pt = std::max(4.0 * std::abs(model_.bending), particle.mass / 7 + 0.002);
  State state{particle.x, particle.y, particle.z, math::cos(particle.azimuth), math::sin(particle.azimuth)};
  const auto local_x = [&](const State& at, int sector) { return at.x * axis_cos_[sector] + at.y * axis_sin_[sector]; };
  std::vector<Crossing> crossings;
  int sector = 0;
  bool has_entered = false;
  for (int step = 0; step * kStep < kLongestPath && particle.pt > lowest_pt; ++step) {
    const double r = std::sqrt(state.x * state.x + state.y * state.y);
    if (r > outer_cage || std::abs(state.z) > kDriftLength || (has_entered && r < inner_cage)) break;
    has_entered = r >= inner_cage;
    for (const int turn : {1, kSectorsPerSide - 1}) {
      while (local_x(state, (sector + turn) % kSectorsPerSide) > local_x(state, sector))
        sector = (sector + turn) % kSectorsPerSide;
    }
    const FieldShape& f = model_.field;
    const double field = f.constant + state.z * (f.z + f.zz * state.z + f.zr * r) + r * (f.r + f.rr * r);
    const double q_over_pt = particle.charge / particle.pt;
    const double curvature = model_.bending * field * q_over_pt;
    const State next = advanced(state, kStep, kStep * curvature, particle.tan_dip);

    const double from = local_x(state, sector);
    const double to = local_x(next, sector);
    const auto begin = std::ranges::lower_bound(row_x_, std::min(from, to));
    for (auto row = begin; row != row_x_.end() && *row < std::max(from, to); ++row) {
      const auto at_path = [&](double path) { return advanced(state, path, path * curvature, particle.tan_dip); };
      const double guess = kStep * (*row - from) / (to - from);
      const State at =
          at_path(std::clamp(guess + kStep * (*row - local_x(at_path(guess), sector)) / (to - from), 0.0, kStep));
      const double y = at.y * axis_cos_[sector] - at.x * axis_sin_[sector];
      const auto index = static_cast<int>(row - row_x_.begin());
      if (std::abs(y) > rows_[index].half_width) continue;
      crossings.push_back({sector + (at.z < 0 ? kSectorsPerSide : 0), index, y, at.z,
                           at.along_y * axis_cos_[sector] - at.along_x * axis_sin_[sector], particle.tan_dip,
                           q_over_pt});
    }
    state = next;
    if (has_entered && material_ > 0) cross_gas(model_, material_, particle, state, random);
  }
  return crossings;
}

}  // namespace hitweave::tpc
