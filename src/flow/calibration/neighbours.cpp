#include "flow/calibration/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "quality/statistics.hpp"

namespace hitweave::calibration {
namespace {

constexpr double kLeastScatterNs = 0.1;

/// The variance that the better half of the estimates has about what is `expected` of them, beyond their errors.
double excess_variance(const std::vector<int>& straws, const std::vector<Estimate>& estimates,
                       const std::vector<Estimate>& expected) {
  constexpr double kMedianChi2 = 0.455;  // for one degree of freedom
  std::vector<double> weights;
  for (const int straw : straws) {
    if (estimates[straw].weight > 0) weights.push_back(estimates[straw].weight);
  }
  const double least_weight = quality::median(weights).value_or(HUGE_VAL);
  std::vector<double> excesses;
  for (const int straw : straws) {
    if (estimates[straw].weight < least_weight) continue;
    const double miss = estimates[straw].value - expected[straw].value;
    excesses.push_back(miss * miss / kMedianChi2 - 1 / estimates[straw].weight - 1 / expected[straw].weight);
  }
  return std::max(quality::median(excesses).value_or(0), kLeastScatterNs * kLeastScatterNs);
}

}  // namespace

void shrink_toward_neighbours(const Setup& setup, int kind, const std::vector<Estimate>& estimates,
                              std::vector<double>& offsets) {
  constexpr int kReach = 8;  // half a board of the usual size
  constexpr double kOutlierChi2 = 12;
  std::vector<int> straws;
  double sum = 0;
  double total_weight = 0;
  for (int straw = 0; straw < std::ssize(setup.straws); ++straw) {
    if (setup.straws[straw].kind != kind) continue;
    straws.push_back(straw);
    sum += estimates[straw].weight * estimates[straw].value;
    total_weight += estimates[straw].weight;
  }
  if (total_weight == 0) return;
  std::vector<Estimate> expected(estimates.size(), {sum / total_weight, HUGE_VAL});
  const Estimate common{sum / total_weight, 1 / excess_variance(straws, estimates, expected)};

  double scatter = 1 / common.weight;
  for (int round = 0; round < 2; ++round) {
    for (const int straw : straws) {
      const int layer = setup.straws[straw].layer;
      Estimate sums{common.value * common.weight, common.weight};
      for (int other = std::max(straw - kReach, setup.first_straw[layer]);
           other < std::min(straw + kReach + 1, setup.first_straw[layer + 1]); ++other) {
        if (other == straw || estimates[other].weight == 0) continue;
        const double weight = 1 / (1 / estimates[other].weight + scatter * std::abs(other - straw));
        sums = {sums.value + weight * estimates[other].value, sums.weight + weight};
      }
      expected[straw] = {sums.value / sums.weight, sums.weight};
    }
    scatter = excess_variance(straws, estimates, expected);
  }
  for (const int straw : straws) {
    const Estimate& own = estimates[straw];
    const double miss = own.value - expected[straw].value;
    double allowed = scatter + 1 / expected[straw].weight;
    // A straw that clearly differs, as on a new board or a longer cable, keeps its own value.
    if (own.weight > 0 && miss * miss > kOutlierChi2 * (allowed + 1 / own.weight)) allowed = miss * miss;
    offsets[straw] = expected[straw].value + miss * own.weight * allowed / (own.weight * allowed + 1);
  }
}

}  // namespace hitweave::calibration
