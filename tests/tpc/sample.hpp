#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/tpc/transport.hpp"
#include "hitweave/tpc.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

struct TpcHit {
  int sector, row;
  float x, y, z;
};
using TpcEvent = std::vector<TpcHit>;

Conditions tpc_conditions(const Changes& changes = {});

/// A pion from the origin. The sign of `pt` is its charge.
tpc::Particle pion(double pt, double azimuth_deg, double tan_dip, double z = 0);

/// The exact crossings of particles, without gas.
TpcEvent perfect_hits(const std::vector<tpc::Particle>& particles, const Conditions& conditions = tpc_conditions());

Tables simulate_tpc(int events, const Changes& changes = {});
std::vector<TpcEvent> events_of(const Tables& sample);

Tables run_tpc(tpc::Reconstructor& reconstructor, const std::vector<TpcEvent>& events);
Tables run_tpc(const std::vector<TpcEvent>& events, const Conditions& conditions, const Options& options);

/// Simulates, reconstructs on the CPU and evaluates.
std::map<std::string, double> tpc_figures(int events, const Changes& changes);

}  // namespace hitweave::test
