#pragma once

#include "detectors/tpc/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kPointsPerClass = 8;
HITWEAVE_FN int length_class(int length) { return min(length / kPointsPerClass, kLengthClasses - 1); }

/// Makes room for a run of points, and returns its number.
HITWEAVE_FN int add_run(const Runs& runs, RunCounts& counts, int length) {
  const int run = atomic_add(counts.runs, 1);
  runs.runs[run] = {atomic_add(counts.points, length), length, atomic_add(counts.of_class[length_class(length)], 1)};
  return run;
}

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
