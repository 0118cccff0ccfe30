#pragma once

// Sets bad clusters aside, and gives each good one a slot in its line: one pad row of one sector of one event.

#include "detectors/tpc/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int event_of_hit(const Input& input, int hit) {
  int event = 0;
  for (int beyond = input.n_events; beyond - event > 1;) {
    const int middle = (event + beyond) / 2;
    (first_row(input, middle) <= hit ? event : beyond) = middle;
  }
  return event;
}

/// The line of a hit. One that must be set aside is counted in its event, and gets -1.
HITWEAVE_FN int checked_line(const Workspace& work, int event, int hit) {
  constexpr float kMostShiftCm = 3;
  constexpr float kMostZCm = 500;
  const Input& in = work.input;
  const Model& model = work.model;
  const int sector = in.sector[hit];
  const int row = in.row[hit];
  int* reason = nullptr;
  if (sector < 0 || sector >= kSectors || row < 0 || row >= model.n_rows) {
    reason = work.events.n_unknown_row;
  } else if (model.is_masked != nullptr && model.is_masked[sector * kMaxRows + row] != 0) {
    reason = work.events.n_masked;
  } else if (!(abs(in.x[hit] - model.row_x[row]) < kMostShiftCm &&
               abs(in.y[hit]) < model.half_width[row] + kMostShiftCm && abs(in.z[hit]) < kMostZCm)) {
    reason = work.events.n_bad_value;
  }
  if (reason == nullptr) return event * kLinesPerEvent + sector * kMaxRows + row;
  among_threads::atomic_add(reason[event], 1);
  if (reason != work.events.n_masked) among_threads::atomic_or(work.events.status[event], status::kBadHits);
  return -1;
}

struct CheckHits {
  static constexpr const char* kName = "CheckHits";
  Workspace work;

  HITWEAVE_FN void operator()(int hit) const {
    const int line = work.grid.line_of_input[hit] = checked_line(work, event_of_hit(work.input, hit), hit);
    if (line >= 0) work.grid.slot_of_input[hit] = atomic_add(work.grid.lines.sizes[line], 1);
  }
};

/// The same for the threads of a CPU, which would contend for the lines' sizes. Each counts a stretch of hits alone.
struct CheckStretches {
  static constexpr const char* kName = "CheckHits";
  static constexpr int kStretch = 1 << 15;
  struct Shared {
    int of_line[kLinesPerEvent];  // the stretch's hits, and then those of other stretches before them
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int stretch) const {
    const Grid& grid = work.grid;
    const int end = min((stretch + 1) * kStretch, work.counters->inputs);
    for (int first = stretch * kStretch; first < end;) {
      const int event = event_of_hit(work.input, first);
      const int count = min(first_row(work.input, event + 1), end) - first;
      const int first_line = event * kLinesPerEvent;
      int* lines = grid.line_of_input + first;
      int* slots = grid.slot_of_input + first;
      team.for_each(kLinesPerEvent, [&](int i) { shared.of_line[i] = 0; });
      team.for_each(count, [&](int i) {
        lines[i] = checked_line(work, event, first + i);
        if (lines[i] >= 0) slots[i] = atomic_add(shared.of_line[lines[i] - first_line], 1);
      });
      team.for_each(kLinesPerEvent, [&](int i) {
        int& own = shared.of_line[i];
        if (own > 0) own = among_threads::atomic_add(grid.lines.sizes[first_line + i], own);
      });
      team.for_each(count, [&](int i) {
        if (lines[i] >= 0) slots[i] += shared.of_line[lines[i] - first_line];
      });
      first += count;
    }
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
