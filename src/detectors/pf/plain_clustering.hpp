#pragma once

// CMSSW's legacy algorithm as it is defined, in double precision and one step after another: the kernels' yardstick.

#include <array>
#include <span>
#include <vector>

#include "detectors/pf/calorimeter.hpp"

namespace hitweave::pf {

struct PlainHit {
  int detid;
  float energy, time;
};

struct PlainFraction {
  int detid;
  double fraction;
};

struct PlainCluster {
  int seed_detid;
  double energy;
  std::array<double, 3> position;
  double depth, time;
  std::vector<PlainFraction> fractions;
};

std::vector<PlainCluster> cluster_plainly(const Calorimeter& calorimeter, const Settings& settings,
                                          std::span<const PlainHit> event);

}  // namespace hitweave::pf
