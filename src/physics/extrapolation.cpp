#include "physics/extrapolation.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "core/stop.hpp"
#include "physics/material.hpp"
#include "physics/plane_columns.hpp"

namespace hitweave::physics {
namespace {

/// `x0` is the thickness along z. It is negative against the particle's direction, and the energy then comes back.
bool cross(const Matter& matter, double x0, UncertainTrack& track, double loss_share = 1) {
  constexpr double kStopsBelowGev = 0.01;
  auto& [x, y, tx, ty, qop] = track.parameters;
  const double stretch = track.stretch();
  const double softness = std::abs(qop) + matter.unmeasured_qop;
  const double mass_squared = matter.mass_gev * matter.mass_gev;
  // The errors of slopes from an angle across the track: Wolin and Ho, Nucl. Instrum. Meth. A 329 (1993) 493.
  const double variance = matter.scattering_per_x0 * std::abs(x0) *
                          scattering_factor(softness * softness, mass_squared) * stretch * stretch * stretch;
  track.covariance[2][2] += variance * (1 + tx * tx);
  track.covariance[3][3] += variance * (1 + ty * ty);
  track.covariance[2][3] = track.covariance[3][2] += variance * tx * ty;

  const double kept =
      1 - loss_share * matter.loss_gev_per_x0 * x0 * stretch * slowing_factor(qop * qop, mass_squared) * std::abs(qop);
  if (!(kept > kStopsBelowGev * std::abs(qop))) return false;
  qop /= kept;
  for (int i = 0; i < 5; ++i) {
    track.covariance[4][i] /= kept * kept;
    track.covariance[i][4] /= kept * kept;
  }
  return true;
}

bool fly(const Field& field, const Matter& matter, double z, UncertainTrack& track) {
  constexpr double kLongestStretch = 50;  // a track that is steeper than this is about to turn back
  constexpr double kLongestPathCm = 1e4;
  while (track.z != z) {
    if (!(track.stretch() < kLongestStretch && std::abs(track.path) < kLongestPathCm)) return false;
    const double steps = std::ceil(std::abs(z - track.z) / longest_step(field, track));
    const double dz = (z - track.z) / steps;
    const double half_x0 = matter.x0_per_cm * dz * track.sense / 2;
    Matrix5 jacobian;
    if (!cross(matter, half_x0, track)) return false;
    track.path += track.sense * runge_kutta_step(field, dz, track, &jacobian);
    track.covariance = transported(track.covariance, jacobian);
    if (!cross(matter, half_x0, track)) return false;
    if (steps == 1) track.z = z;
  }
  return track.stretch() < kLongestStretch;
}

}  // namespace

bool carry(const Field& field, const Matter& matter, double z, UncertainTrack& track) {
  const auto first = std::ranges::lower_bound(matter.sheets, std::min(z, track.z), {}, &Matter::Sheet::z);
  const auto end = std::ranges::lower_bound(matter.sheets, std::max(z, track.z), {}, &Matter::Sheet::z);
  const double way = z > track.z ? 1 : -1;
  for (std::ptrdiff_t i = 0; i < end - first; ++i) {
    const Matter::Sheet& sheet = way > 0 ? first[i] : end[-1 - i];
    if (!fly(field, matter, sheet.z, track) || !cross(matter, way * track.sense * sheet.x0, track, sheet.loss_share))
      return false;
  }
  return fly(field, matter, z, track);
}

void measure_u(UncertainTrack& track, double tilt, double variance) {
  Parameters with_u;
  for (int i = 0; i < 5; ++i) with_u[i] = track.covariance[i][0] - tilt * track.covariance[i][1];
  const double weight = 1 / (with_u[0] - tilt * with_u[1] + variance);
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) track.covariance[i][j] -= with_u[i] * with_u[j] * weight;
  }
}

Table table_of_tracks(std::size_t rows, double z,
                      const std::function<std::optional<UncertainTrack>(std::size_t)>& track_of) {
  using namespace plane_columns;
  Table table{"extrapolated", {{"reached", Type::uint8}, {"z_cm", Type::float32}}};
  for (const char* name : kParameterNames) table.columns.emplace_back(name, Type::float32);
  for (const char* name : kSigmaNames) table.columns.emplace_back(name, Type::float32);
  for (const char* name : kCorrelationNames) table.columns.emplace_back(name, Type::float32);
  table.columns.emplace_back("path_cm", Type::float32);
  table.resize(rows);
  tbb::parallel_for(std::size_t{0}, rows, stoppable([&](std::size_t row) {
                      const std::optional<UncertainTrack> found = track_of(row);
                      const UncertainTrack track = found.value_or(UncertainTrack());
                      auto column = table.columns.begin();
                      (column++)->values<std::uint8_t>()[row] = found ? 1 : 0;
                      (column++)->values<float>()[row] = static_cast<float>(z);
                      const auto put = [&](double value) {
                        (column++)->values<float>()[row] = found ? static_cast<float>(value) : NAN;
                      };
                      Parameters sigma;
                      for (int i = 0; i < 5; ++i) sigma[i] = std::sqrt(std::max(track.covariance[i][i], 0.0));
                      for (const double value : track.parameters) put(value);
                      for (const double value : sigma) put(value);
                      for (int i = 0; i < 5; ++i) {
                        for (int j = 0; j < i; ++j)
                          put(sigma[i] * sigma[j] > 0 ? track.covariance[i][j] / (sigma[i] * sigma[j]) : 0);
                      }
                      put(track.path);
                    }));
  return table;
}

Matrix5 covariance_in(const Table& table, std::size_t row, const std::array<const char*, 5>& sigmas,
                      const std::array<const char*, 10>& correlations) {
  Matrix5 covariance{};
  Parameters sigma{};
  for (int i = 0, pair = 0; i < 5; ++i) {
    sigma[i] = table[sigmas[i]].number(row);
    covariance[i][i] = sigma[i] * sigma[i];
    for (int j = 0; j < i; ++j)
      covariance[i][j] = covariance[j][i] = table[correlations[pair++]].number(row) * sigma[i] * sigma[j];
  }
  return covariance;
}

}  // namespace hitweave::physics
