#pragma once

// Each hit goes to the best tracklet that wants it. What a tracklet keeps are its segments.

#include "detectors/tpc/kernels/runs.hpp"
#include "detectors/tpc/kernels/seeds.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// A tracklet's rows, counted from its innermost.
struct TrackletRows {
  const Workspace& work;
  int index, first_row, count;
  int first_line;

  HITWEAVE_FN TrackletRows(const Workspace& workspace, int tracklet)
      : work(workspace),
        index(tracklet),
        first_row(work.tracklets[index].last_row[0]),
        count(work.tracklets[index].last_row[1] - first_row + 1),
        first_line(work.grid.line[work.tracklets[index].start] / kMaxRows * kMaxRows + first_row) {}

  [[nodiscard]] HITWEAVE_FN bool has_hit(int row) const { return listed_hit(work, index, first_row + row) != kNoHit; }
  [[nodiscard]] HITWEAVE_FN int hit(int row) const {
    return work.grid.lines.starts[first_line + row] + listed_hit(work, index, first_row + row);
  }
};

/// What a tracklet writes on its hits, or 0 if it is too short to claim them.
HITWEAVE_FN std::uint64_t weight_of(const Tracklet& tracklet) {
  constexpr float kUsualMeritPerHit = 0.8F;  // 1 less its share of the gate
  constexpr float kLeastMerit = kUsualMeritPerHit * kMinSegmentHits;
  const float merit = tracklet.merit[0] + tracklet.merit[1];
  return merit < kLeastMerit ? 0 : std::uint64_t{bits_of(merit)} << 32 | static_cast<std::uint32_t>(tracklet.start);
}

struct ClaimHits {
  static constexpr const char* kName = "ClaimHits";
  struct Shared {};
  Workspace work;
  int round;
  bool has_several_threads;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int item) const {
    const int index = first_tracklet(*work.counters, round) + item;
    const std::uint64_t weight = weight_of(work.tracklets[index]);
    if (weight == 0) return;
    const TrackletRows rows(work, index);
    // An atomic stalls a CPU until its word is in the cache, so the words are fetched first.
    team.for_each(has_several_threads ? rows.count : 0, [&](int row) {
      if (rows.has_hit(row)) prefetch_row(rows.hit(row), work.claims);
    });
    team.for_each(rows.count, [&](int row) {
      if (!rows.has_hit(row)) return;
      if (has_several_threads) return among_threads::atomic_max(work.claims[rows.hit(row)], weight);
      atomic_max(work.claims[rows.hit(row)], weight);
    });
  }
};

struct SelectSegments {
  static constexpr const char* kName = "SelectSegments";
  static constexpr int kMostLost = 4;  // hits in succession; beyond, it may have left on another track
  struct Shared {
    int hit[kMaxRows];
    std::uint8_t row[kMaxRows];
    std::uint8_t won[kMaxRows];     // places in those two
    std::uint8_t starts[kMaxRows];  // of the runs, in `won`
    int segment;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void add_segment(const Team& team, Shared& shared, int sector, int start, int length) const {
    const Grid& grid = work.grid;
    const std::uint8_t* won = shared.won + start;
    team.once([&] {
      shared.segment = add_run(work.segments, work.counters->segments, length);
      work.ends.hit[2 * shared.segment] = shared.hit[won[0]];
      work.ends.hit[2 * shared.segment + 1] = shared.hit[won[length - 1]];
    });
    const float cos_axis = work.model.sector_cos[sector % kSectorsPerSide];
    const float sin_axis = work.model.sector_sin[sector % kSectorsPerSide];
    const int first = work.segments.runs[shared.segment].first;
    team.for_each(length, [&](int i) {
      const int hit = shared.hit[won[i]];
      const float x = grid.x[hit];
      const float y = grid.y[hit];
      work.segments.points[first + i] = {x * cos_axis - y * sin_axis, x * sin_axis + y * cos_axis, grid.z[hit],
                                         as_floats(sector << 8 | shared.row[won[i]])};
      work.segments.sources[first + i] = grid.source[hit];
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const std::uint64_t weight = weight_of(work.tracklets[index]);
    if (weight == 0) return;
    const TrackletRows rows(work, index);
    const int n_hits = team.compact(
        rows.count, [&](int row) { return rows.has_hit(row); },
        [&](int row, int place) {
          shared.hit[place] = rows.hit(row);
          prefetch_row(shared.hit[place], work.claims, work.grid.x, work.grid.y, work.grid.z, work.grid.source);
          shared.row[place] = static_cast<std::uint8_t>(rows.first_row + row);
        });
    const int n_won = team.compact(
        n_hits, [&](int i) { return work.claims[shared.hit[i]] == weight; },
        [&](int i, int place) { shared.won[place] = static_cast<std::uint8_t>(i); });
    if (n_won < kMinSegmentHits) return;
    const int n_runs = team.compact(
        n_won, [&](int i) { return i == 0 || shared.won[i] - shared.won[i - 1] - 1 > kMostLost; },
        [&](int i, int place) { shared.starts[place] = static_cast<std::uint8_t>(i); });
    for (int run = 0; run < n_runs; ++run) {
      const int length = (run + 1 < n_runs ? shared.starts[run + 1] : n_won) - shared.starts[run];
      if (length >= kMinSegmentHits) add_segment(team, shared, sector_of(rows.first_line), shared.starts[run], length);
    }
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
