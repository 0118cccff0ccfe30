#include "detectors/pf/run3_cells.hpp"

#include "math/elementary.hpp"

namespace hitweave::pf {
namespace {

/// Rings with the same depths, and each depth's front face: a radius in the barrel, a z in the endcap.
struct RingGroup {
  int subdet, first_ring, last_ring, first_depth;
  std::vector<double> fronts_cm;
};

const std::vector<RingGroup>& ring_groups() {
  static const std::vector<RingGroup> groups{
      {kBarrel, 1, 15, 1, {181.0528, 189.9, 214.1, 244.6}},
      {kBarrel, 16, 16, 1, {181.0528, 196.0, 214.1}},
      {kEndcap, 16, 16, 4, {470.598}},
      {kEndcap, 17, 17, 2, {391.883, 461.898}},
      {kEndcap, 18, 18, 1, {391.883, 400.458, 427.098, 461.898, 487.998}},
      {kEndcap, 19, 25, 1, {391.883, 409.698, 435.798, 461.898, 487.998, 522.798}},
      {kEndcap, 26, 28, 1, {391.883, 409.698, 427.098, 444.498, 461.898, 487.998, 522.798}},
      {kEndcap, 29, 29, 1, {391.883, 409.698, 427.098}},
  };
  return groups;
}

double outer_eta(int ring) {
  constexpr std::array kWideRings{1.830, 1.930, 2.043, 2.172, 2.322, 2.500, 2.650, 2.868, 3.000};
  return ring <= 20 ? 0.087 * ring : kWideRings.at(ring - 21);
}

void add_ring(std::vector<Channel>& cells, int subdet, int ring, int depth, double front) {
  // Behind ring 29, ring 28 covers both.
  const double eta = (outer_eta(ring - 1) + outer_eta(ring == 28 && depth > 3 ? 29 : ring)) / 2;
  const double slope = math::sinh(eta);
  const double rho = subdet == kBarrel ? front : front / slope;
  const int width = ring <= 20 ? 1 : 2;
  for (const int side : {-1, 1}) {
    for (int iphi = 1; iphi <= 72; iphi += width) {
      const double phi = (5 * (iphi - 1) + 2.5 * width) * math::kDegree;
      const Address address{subdet, side * ring, iphi, depth};
      cells.push_back({detid_of(address),
                       address,
                       {static_cast<float>(rho * math::cos(phi)), static_cast<float>(rho * math::sin(phi)),
                        static_cast<float>(side * rho * slope)}});
    }
  }
}

}  // namespace

std::vector<Channel> run3_cells() {
  std::vector<Channel> cells;
  for (const RingGroup& group : ring_groups()) {
    for (int ring = group.first_ring; ring <= group.last_ring; ++ring) {
      int depth = group.first_depth;
      for (const double front : group.fronts_cm) add_ring(cells, group.subdet, ring, depth++, front);
    }
  }
  return cells;
}

}  // namespace hitweave::pf
