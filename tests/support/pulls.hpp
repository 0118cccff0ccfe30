#pragma once

#include <array>
#include <string>
#include <vector>

#include "hitweave/table.hpp"

namespace hitweave::test {

/// A track and its particle, as rows of their tables.
struct Match {
  std::size_t track, particle;
};

/// The events of a simulation with one particle each in which one track was found.
std::vector<Match> lone_tracks(const Tables& result, const Table& particles);

/// Checks that pulls are centred, that their width is within `leeway` of 1, and that under 1 % lie beyond 5.
void expect_unit_pulls(const std::string& name, const std::vector<double>& pulls, double leeway = 0.2);

/// Whether the matrix with these ten correlations below its diagonal is positive definite.
bool is_positive_definite(const Table& tracks, std::size_t row, const std::array<const char*, 10>& correlations);

}  // namespace hitweave::test
