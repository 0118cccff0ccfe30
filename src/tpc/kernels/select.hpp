#pragma once

// Each hit goes to the best tracklet that wants it. What a tracklet keeps are its segments.

#include "tpc/kernels/runs.hpp"
#include "tpc/kernels/seeds.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// Calls `visit(row, hit)` for a tracklet's hits between two rows, outward.
template <class Visit>
HITWEAVE_FN void for_each_hit(const Workspace& work, int tracklet, int first_row, int last_row, Visit visit) {
  const int line = work.grid.line[work.tracklets[tracklet].start];
  const int* firsts = work.grid.lines.starts + (line - line % kMaxRows);
  for (int row = first_row; row <= last_row; ++row) {
    const int place = listed_hit(work, tracklet, row);
    if (place != kNoHit) visit(row, firsts[row] + place);
  }
}

struct ClaimHits {
  static constexpr const char* kName = "ClaimHits";
  Workspace work;
  int round;

  HITWEAVE_FN void operator()(int item) const {
    constexpr float kLeastMerit = 0.8F * kMinSegmentHits;
    const int index = first_tracklet(*work.counters, round) + item;
    Tracklet& tracklet = work.tracklets[index];
    const float merit = tracklet.merit[0] + tracklet.merit[1];
    if (merit < kLeastMerit) return;
    const std::uint64_t weight = std::uint64_t{bits_of(merit)} << 32 | static_cast<std::uint32_t>(tracklet.start);
    tracklet.weight = weight;
    for_each_hit(work, index, tracklet.last_row[0], tracklet.last_row[1],
                 [&](int /*row*/, int hit) { atomic_max(work.claims[hit], weight); });
  }
};

struct SelectSegments {
  static constexpr const char* kName = "SelectSegments";
  static constexpr int kMostLost = 4;  // hits in succession; beyond, it may have left on another track
  Workspace work;

  HITWEAVE_FN void add_segment(int index, int first_row, int last_row, int length) const {
    const Grid& grid = work.grid;
    const Tracklet& tracklet = work.tracklets[index];
    const int segment = add_run(work.segments, work.counters->segments, length);
    const int sector = sector_of(grid.line[tracklet.start]);
    const float cos_axis = work.model.sector_cos[sector % kSectorsPerSide];
    const float sin_axis = work.model.sector_sin[sector % kSectorsPerSide];
    int point = work.segments.runs[segment].first;
    for_each_hit(work, index, first_row, last_row, [&](int row, int hit) {
      if (work.claims[hit] != tracklet.weight) return;
      const float x = grid.x[hit];
      const float y = grid.y[hit];
      work.segments.points[point] = {x * cos_axis - y * sin_axis, x * sin_axis + y * cos_axis, grid.z[hit],
                                     as_floats(sector << 8 | row)};
      work.segments.sources[point++] = grid.source[hit];
      if (row == first_row || row == last_row) work.ends.hit[2 * segment + (row == last_row ? 1 : 0)] = hit;
    });
  }

  HITWEAVE_FN void operator()(int index) const {
    const Tracklet& tracklet = work.tracklets[index];
    if (tracklet.weight == 0) return;
    int first_row = 0;
    int last_row = 0;
    int length = 0;
    int lost = 0;
    const auto close = [&] {
      if (length >= kMinSegmentHits) add_segment(index, first_row, last_row, length);
      length = 0;
    };
    for_each_hit(work, index, tracklet.last_row[0], tracklet.last_row[1], [&](int row, int hit) {
      if (work.claims[hit] != tracklet.weight) {
        if (++lost > kMostLost) close();
        return;
      }
      if (length++ == 0) first_row = row;
      last_row = row;
      lost = 0;
    });
    close();
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
