#pragma once

#include "detectors/tpc/kernels/tiles.hpp"
#include "detectors/tpc/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kPointsPerClass = 8;
HITWEAVE_FN int length_class(int length) { return min(length / kPointsPerClass, kLengthClasses - 1); }

/// Makes room for a run of points, and returns its number.
HITWEAVE_FN int add_run(const Runs& runs, RunCounts& counts, int length) {
  const int run = among_threads::atomic_add(counts.runs, 1);
  runs.runs[run] = {among_threads::atomic_add(counts.points, length), length, 0};
  return run;
}

/// Gives each run its rank within its length class.
struct CountLengths {
  static constexpr const char* kName = "OrderByLength";
  static constexpr int kThreads = 256;
  struct Shared {
    int of_class[kLengthClasses];  // the tile's runs, and then those of other tiles before them
  };
  Runs runs;
  RunCounts* counts;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int tile) const {
    Run* own = runs.runs + tile * kTile;
    const int count = items_in_tile(tile, counts->runs);
    if (count <= 0) return;
    team.for_each(kLengthClasses, [&](int i) { shared.of_class[i] = 0; });
    team.for_each(count, [&](int i) { own[i].rank = atomic_add(shared.of_class[length_class(own[i].length)], 1); });
    team.for_each(kLengthClasses, [&](int i) {
      shared.of_class[i] = among_threads::atomic_add(counts->of_class[i], shared.of_class[i]);
    });
    team.for_each(count, [&](int i) { own[i].rank += shared.of_class[length_class(own[i].length)]; });
  }
};

struct OrderByLength {
  static constexpr const char* kName = "OrderByLength";
  Runs runs;
  const RunCounts* counts;

  HITWEAVE_FN void operator()(int run) const {
    int place = runs.runs[run].rank;
    for (int longer = length_class(runs.runs[run].length) + 1; longer < kLengthClasses; ++longer)
      place += counts->of_class[longer];
    runs.by_length[place] = run;
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
