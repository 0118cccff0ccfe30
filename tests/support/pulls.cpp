#include "support/pulls.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "quality/statistics.hpp"

namespace hitweave::test {

std::vector<Match> lone_tracks(const Tables& result, const Table& particles) {
  const Column& counts = result["events"]["n_tracks"];
  std::vector<std::size_t> first_track{0};
  for (std::size_t event = 0; event < counts.size(); ++event)
    first_track.push_back(first_track.back() + counts.integer(event));
  std::vector<Match> matches;
  for (std::size_t row = 0; row < particles.rows(); ++row) {
    const std::int64_t event = particles["event"].integer(row);
    if (counts.integer(event) == 1) matches.push_back({first_track[event], row});
  }
  return matches;
}

void expect_unit_pulls(const std::string& name, const std::vector<double>& pulls, double leeway) {
  SCOPED_TRACE(name);
  ASSERT_GT(pulls.size(), 200);
  EXPECT_NEAR(quality::width(pulls).value_or(0), 1, leeway);
  EXPECT_NEAR(quality::median(pulls).value_or(1), 0, 0.25);
  EXPECT_LT(100 * std::ranges::count_if(pulls, [](double pull) { return !(std::abs(pull) < 5); }), pulls.size());
}

bool is_positive_definite(const Table& tracks, std::size_t row, const std::array<const char*, 10>& correlations) {
  std::array<std::array<double, 5>, 5> root{};  // Cholesky's
  for (int i = 0, pair = 0; i < 5; ++i) {
    double rest = 1;
    for (int j = 0; j < i; ++j) {
      root[i][j] = tracks[correlations[pair++]].number(row);
      for (int k = 0; k < j; ++k) root[i][j] -= root[i][k] * root[j][k];
      root[i][j] /= root[j][j];
      rest -= root[i][j] * root[i][j];
    }
    if (!(rest > 0)) return false;
    root[i][i] = std::sqrt(rest);
  }
  return true;
}

}  // namespace hitweave::test
