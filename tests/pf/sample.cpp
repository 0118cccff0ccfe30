#include "pf/sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "detectors/pf/detector.hpp"

namespace hitweave::test {

Conditions pf_conditions(const Changes& changes) { return conditions_of(pf::detector(), changes); }

pf::PlainHit barrel(int ieta, int iphi, float energy, int depth, float time) {
  return {pf::detid_of({pf::kBarrel, ieta, iphi, depth}), energy, time};
}

pf::PlainHit endcap(int ieta, int iphi, float energy, int depth) {
  return {pf::detid_of({pf::kEndcap, ieta, iphi, depth}), energy, 0};
}

std::vector<CaloEvent> simulate_pf(int events, const Changes& changes) {
  const Tables sample = pf::detector().make_simulator(pf_conditions(changes))->events(7, 0, events);
  const std::vector<Column>& columns = sample["hits"].columns;
  std::vector<CaloEvent> all(events);
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    all.at(columns[0].integer(row))
        .push_back({columns[1].values<int>()[row], columns[2].values<float>()[row], columns[3].values<float>()[row]});
  }
  return all;
}

Tables run_pf(pf::Reconstructor& reconstructor, const std::vector<CaloEvent>& events) {
  std::vector<std::uint32_t> offsets{0};
  std::vector<int> ids;
  std::vector<float> energies;
  std::vector<float> times;
  for (const CaloEvent& event : events) {
    for (const pf::PlainHit& hit : event) {
      ids.push_back(hit.detid);
      energies.push_back(hit.energy);
      times.push_back(hit.time);
    }
    offsets.push_back(static_cast<std::uint32_t>(ids.size()));
  }
  return reconstructor.run({offsets, ids, energies, times});
}

Tables run_pf(const std::vector<CaloEvent>& events, const Conditions& conditions, const Options& options) {
  pf::Reconstructor reconstructor(conditions, options);
  return run_pf(reconstructor, events);
}

testing::AssertionResult equals_plain(const Tables& result, const std::vector<CaloEvent>& events,
                                      const Conditions& conditions) {
  const pf::Calorimeter calorimeter = pf::build_calorimeter(conditions);
  const Table& clusters = result["clusters"];
  const auto ids = result["fractions"]["detid"].values<int>();
  const auto fractions = result["fractions"]["fraction"].values<float>();
  std::size_t row = 0;
  std::size_t share = 0;
  for (std::size_t event = 0; event < events.size(); ++event) {
    std::map<std::int64_t, pf::PlainCluster> expected;
    for (pf::PlainCluster& own : cluster_plainly(calorimeter, conditions.settings, events[event]))
      expected[own.seed_detid] = std::move(own);
    if (result["events"]["n_clusters"].integer(event) != std::ssize(expected))
      return testing::AssertionFailure() << "event " << event << " should have " << expected.size() << " clusters";
    for (; !expected.empty(); ++row) {
      const auto node = expected.extract(clusters["seed_detid"].integer(row));
      if (node.empty()) return testing::AssertionFailure() << "row " << row << " has a wrong seed";
      const pf::PlainCluster& plain = node.mapped();
      const auto [x, y, z] = plain.position;
      const std::vector<std::tuple<const char*, double, double>> checks{
          {"energy_gev", plain.energy, 1e-3 * plain.energy},
          {"x_cm", x, 0.01},
          {"y_cm", y, 0.01},
          {"z_cm", z, 0.01},
          {"eta", std::asinh(z / std::hypot(x, y)), 2e-4},
          {"depth", plain.depth, 1e-3},
          {"time_ns", plain.time, 0.01}};
      for (const auto& [column, value, margin] : checks) {
        if (std::abs(clusters[column].number(row) - value) <= margin) continue;
        return testing::AssertionFailure()
               << "row " << row << ": " << column << " is " << clusters[column].number(row) << ", not " << value;
      }
      if (!(std::cos(clusters["phi_rad"].number(row) - std::atan2(y, x)) > 1 - 1e-7))
        return testing::AssertionFailure() << "row " << row << " has a wrong phi";

      // Only a fraction at the very edge of being kept may be in one list alone.
      std::map<int, std::pair<double, double>> both;
      for (const pf::PlainFraction& own : plain.fractions) both[own.detid].first += own.fraction;
      for (const std::size_t end = share + clusters["n_hits"].integer(row); share < end; ++share)
        both[ids[share]].second += fractions[share];
      for (const auto& [detid, pair] : both) {
        const double larger = std::max(pair.first, pair.second);
        if (std::abs(pair.first - pair.second) < 0.005 * larger + (larger > 0.99e-7 ? 1.01e-7 : 0)) continue;
        return testing::AssertionFailure()
               << "row " << row << " has " << pair.second << " of cell " << detid << ", not " << pair.first;
      }
    }
  }
  if (row != clusters.rows() || share != ids.size()) return testing::AssertionFailure() << "there are spare rows";
  return testing::AssertionSuccess();
}

}  // namespace hitweave::test
