#pragma once

#include <map>
#include <string>
#include <vector>

#include "hitweave/ft.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

Conditions ft_conditions(const Changes& changes = {});

struct FtHit {
  int straw;
  float value;
  int particle = 0;
};
using FtEvent = std::vector<FtHit>;
using FtEvents = std::vector<FtEvent>;

struct FtSample {
  FtEvents events;
  Table particles;
  bool timed = false;
};

FtSample simulate_ft(int events, const Conditions& conditions = ft_conditions());

Tables run(ft::Reconstructor& reconstructor, const FtEvents& events, bool timed = false);
Tables run(const FtEvents& events, const Conditions& conditions = ft_conditions(),
           const Options& options = {Backend::cpu});

/// The figures of `hitweave evaluate`, with NaN where there is none.
std::map<std::string, double> quality_of(const FtSample& sample, const Conditions& conditions = ft_conditions());

/// The exact hits of a straight line, which is x + tx * z and y + ty * z, labelled `particle`.
FtEvent straight_track(double x, double tx, double y, double ty, int particle = 1);

}  // namespace hitweave::test
