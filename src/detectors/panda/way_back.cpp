#include "detectors/panda/way_back.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "detectors/ft/field.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/panda/settings.hpp"
#include "detectors/straws/magnet_models.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::panda {

WayBack way_back(const Conditions& conditions) {
  constexpr double kSolenoidEndCm = 193;
  constexpr double kBehindTargetCm = 20;  // as far as the error of a vertex reaches
  constexpr double kLongestCm = 24;
  constexpr double kFringeFromCm = 150;
  constexpr double kFringeToCm = 235;
  constexpr double kLongestInFringeCm = 12;
  constexpr double kUsualX0 = 0.05;  // of a wall that a track grazes, for Highland's logarithm
  const Conditions ft = conditions_of_part("ft", conditions);
  const Settings& settings = conditions.settings;
  const ft::Material material(ft.settings);
  physics::Field field = ft::load_dipole(ft).field;
  if (field.at({0, 0, 0})[2] == 0) field.maps.push_back(straws::solenoid_model(settings.number("field.bz_t")));
  const ft::Geometry geometry = ft::load_geometry(ft);
  const double z_first = std::ranges::find_if(geometry, [](const ft::Layer& own) { return !own.wires.empty(); })->z;
  const double z_last = std::min(settings.number("beam.z_cm"), z_first) - kBehindTargetCm;

  std::set<double, std::greater<>> edges{kFringeToCm, z_last};
  for (const physics::Matter::Sheet& disc : material.discs()) edges.insert(disc.z);
  const std::vector<ft::Material::PipeSection> pipe = material.pipe();
  for (std::size_t i = 0; i + 1 < pipe.size(); ++i) edges.insert(pipe[i].z_end);
  std::erase_if(edges, [&](double z) { return z >= z_first || z < z_last; });

  const auto narrow = [](double value) { return static_cast<float>(value); };
  WayBack way{{},
              0,
              narrow(z_first),
              narrow(material.gap_x0_per_cm),
              narrow(physics::scattering_per_x0(kUsualX0)),
              narrow(material.loss_gev_per_x0),
              narrow(material.mass_gev * material.mass_gev),
              narrow(ft::Material::kPipeLossShare)};
  double z = z_first;
  for (const double edge : edges) {
    const double longest = edge >= kFringeFromCm && edge < kFringeToCm ? kLongestInFringeCm : kLongestCm;
    // A tracker that stands far off gets longer strides.
    constexpr int kMostBetweenEdges = WayBack::kMostStrides / 8;
    for (int left = std::min(static_cast<int>(std::ceil((z - edge) / longest)), kMostBetweenEdges); left > 0; --left) {
      const double end = left == 1 ? edge : z - (z - edge) / left;
      const auto mean = [&](double x, int axis) {
        const auto along = [&](double at) { return field.at({x, 0, at})[axis]; };
        return narrow(physics::kGevPerTeslaCm * math::integrate(end, z, along) / (z - end));
      };
      constexpr float kAsideCm = 10;
      const auto section = std::find_if(pipe.begin(), pipe.end() - 1, [&](const auto& own) { return z <= own.z_end; });
      Stride& stride = way.strides[way.n_strides++] = {
          narrow(end), narrow(z - end),         mean(0, 2),         mean(0, 1), mean(kAsideCm, 0) / kAsideCm,
          0,           narrow(section->radius), narrow(section->x0)};
      for (const physics::Matter::Sheet& disc : material.discs()) stride.disc_x0 += disc.z == z ? narrow(disc.x0) : 0;
      if (z >= kSolenoidEndCm && end < kSolenoidEndCm) stride.doubt = narrow(settings.number("v0.solenoid_doubt_gev"));
      z = end;
    }
  }
  return way;
}

}  // namespace hitweave::panda
