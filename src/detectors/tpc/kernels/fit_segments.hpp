#pragma once

#include "detectors/tpc/kernels/fit.hpp"
#include "detectors/tpc/kernels/link_ends.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

/// Fits each segment there and back, for the helices at its two ends.
struct FitSegments {
  static constexpr const char* kName = "FitSegments";
  Workspace work;

  /// The circle through the first, the middle and the last point.
  [[nodiscard]] HITWEAVE_FN Helix<Floats> first_guess(const RunLanes& lanes) const {
    constexpr float kLeastApartCm = 0.1F;
    constexpr float kMostSinHalfTurn = 0.95F;  // a segment stays within its sector's rows, so it turns less
    const Quartet first = gather_quartets(work.segments.points, lanes.first);
    const Quartet middle = gather_quartets(work.segments.points, lanes.first + (lanes.length >> 1));
    const Quartet last = gather_quartets(work.segments.points, lanes.first + lanes.length - 1);
    const auto distance = [](const Quartet& from, const Quartet& to) {
      return max(sqrt(square(to.a - from.a) + square(to.b - from.b)), Floats(kLeastApartCm));
    };
    const Floats chord = distance(first, last);
    const Floats along_x = (last.a - first.a) / chord;
    const Floats along_y = (last.b - first.b) / chord;
    const Floats right = (middle.a - first.a) * along_y - (middle.b - first.b) * along_x;
    const Floats bent = work.model.bending == 0 ? Floats(0.0F) : right * chord;
    const Floats sin_half =
        clamp(bent / (distance(first, middle) * distance(middle, last)), -kMostSinHalfTurn, kMostSinHalfTurn);
    const Floats cos_half = sqrt(1.0F - square(sin_half));

    Helix<Floats> helix{};
    helix.x = first.a;
    helix.y = first.b;
    helix.z = first.c;
    helix.along_x = cos_half * along_x + sin_half * along_y;
    helix.along_y = cos_half * along_y - sin_half * along_x;
    helix.curvature = clamp(2.0F * sin_half / chord, -kMaxCurvature, kMaxCurvature);
    helix.tan_dip = clamp((last.c - first.c) / chord, -kMaxTanDip, kMaxTanDip);
    loosen(work.model, square(1.0F / square(chord)), helix);
    return helix;
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    const RunLanes lanes(work.segments, items, live);
    if (first_lane(items) == 0) work.counters->ends = 2 * work.counters->segments.runs;
    Helix<Floats> helix = first_guess(lanes);
    for (int sense = 1; sense >= -1; sense -= 2) {
      fit_pass(
          work.model, work.segments.points, lanes, sense, helix,
          [](Ints /*point*/, const Sighting& /*seen*/, const Helix<Floats>& /*at*/, Mask active) { return active; });
      for_each_lane(live, [&](int lane) {
        add_end(work, 2 * lanes.run[lane] + (sense > 0 ? 1 : 0), lane_of_helix(helix, lane));
      });
      helix = reversed(helix);
      loosen(work.model, helix.bend.variance(kCurvature), helix);
    }
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
