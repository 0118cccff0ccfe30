#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "detectors/pf/plain_clustering.hpp"
#include "hitweave/pf.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

using CaloEvent = std::vector<pf::PlainHit>;

Conditions pf_conditions(const Changes& changes = {});

pf::PlainHit barrel(int ieta, int iphi, float energy, int depth = 1, float time = 0);
pf::PlainHit endcap(int ieta, int iphi, float energy, int depth = 1);

std::vector<CaloEvent> simulate_pf(int events, const Changes& changes = {});

Tables run_pf(pf::Reconstructor& reconstructor, const std::vector<CaloEvent>& events);
Tables run_pf(const std::vector<CaloEvent>& events, const Conditions& conditions, const Options& options);

/// Whether each event has the float64 algorithm's clusters, in all their columns and fractions.
testing::AssertionResult equals_plain(const Tables& result, const std::vector<CaloEvent>& events,
                                      const Conditions& conditions);

}  // namespace hitweave::test
