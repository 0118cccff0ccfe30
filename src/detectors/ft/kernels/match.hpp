#pragma once

#include "detectors/ft/kernels/candidate.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Joins FT12 and FT56 segments. The angle between two segments gives q/p; with it both are carried
/// to the centre of FT34, where they must meet. Every pair that does becomes a candidate, and
/// conflicts are left to SelectTracks, which has the fit to go by.
struct Match {
  static constexpr const char* kName = "Match";
  static constexpr int kThreads = 8;
  static constexpr int kTile = kOnGpu ? 8 : 32;
  struct Shared {
    float mismatch[kTile];
    float x[kTile], y[kTile], sx[kTile], sy[kTile], qop[kTile];
    float position_reach[2][kTile], slope_reach[2][kTile];
  };
  Workspace work;

  struct Arm {
    ForwardTrack<Floats> track;
    Floats slope_error[2];
  };

  HITWEAVE_FN static Arm arm_of(const Segment* all, Ints index) {
    const Guess& first = all->guess;
    return {
        from_slopes(gather_member(all, first.x, index), gather_member(all, first.y, index),
                    gather_member(all, first.tx, index), gather_member(all, first.ty, index), Floats(0.0F)),
        {gather_member(all, all->slope_error[kAxial], index), gather_member(all, all->slope_error[kStereo], index)}};
  }

  /// Two estimates of one quantity, each with its reach.
  struct Meeting {
    Floats mean, mismatch, reach;
    HITWEAVE_FN Meeting(Floats a, Floats reach_a, Floats b, Floats reach_b) {
      const Floats per_variance = 1.0F / (square(reach_a) + square(reach_b));
      mean = a + (b - a) * square(reach_a) * per_variance;
      mismatch = square(b - a) * per_variance;
      reach = min(reach_a, reach_b);
    }
  };

  HITWEAVE_FN static void meet(const Workspace& work, Arm before, Arm after, Shared& shared, int at) {
    const Model& model = *work.model;
    const Station& ft12 = model.stations[kFt12];
    const Station& ft56 = model.stations[kFt56];
    const float max_qop = model.cuts.max_qop;
    const ForwardTrack<Floats> leaving = after.track;
    // The field on the axis gives a first q/p, and that along the way which this takes a better one.
    const Floats turn = after.track.sx - before.track.sx;
    before.track.qop = after.track.qop = clamp(qop_of_turn(turn, ft56.kick - ft12.kick), -max_qop, max_qop);
    Arrival<Floats> from_front = travel<Way::to_ft34>(work, kFt12, before.track);
    Arrival<Floats> from_back = travel<Way::to_ft34>(work, kFt56, after.track);
    const Floats qop = qop_of_turn(turn, from_back.sx_per_qop - from_front.sx_per_qop);
    from_front.set_qop(clamp(qop, -max_qop, max_qop));
    from_back.set_qop(from_front.track.qop);
    before.track = from_front.track;
    after.track = from_back.track;

    Floats mismatch = 0.0F;
    for (int view = 0; view < 2; ++view) {
      const Extrapolation<Floats> from12(model, model.stations[kFt34].z - ft12.z, qop, qop * ft12.kick,
                                         before.slope_error[view], steepness(view, before.track));
      const Extrapolation<Floats> from56(model, ft56.z - model.stations[kFt34].z, qop, qop * ft56.kick,
                                         after.slope_error[view], steepness(view, leaving));
      const bool axial = view == kAxial;
      const Meeting position(axial ? before.track.x : before.track.y, from12.position,
                             axial ? after.track.x : after.track.y, from56.position);
      const Meeting slope(axial ? before.track.sx : before.track.sy, from12.slope,
                          axial ? after.track.sx : after.track.sy, from56.slope);
      mismatch += position.mismatch + slope.mismatch;
      store((axial ? shared.x : shared.y) + at, position.mean);
      store((axial ? shared.sx : shared.sy) + at, slope.mean);
      store(shared.position_reach[view] + at, position.reach);
      store(shared.slope_reach[view] + at, slope.reach);
    }
    store(shared.qop + at, before.track.qop);
    store(shared.mismatch + at, mismatch);
  }

  /// Makes candidates of the pairs that meet well enough. Returns how many, or more than `room`.
  template <class Team>
  HITWEAVE_FN static int join(const Team& team, Shared& shared, const Event& event, float max_mismatch, int room) {
    const Segment* ft12 = event.segments(kFt12);
    const Segment* ft56 = event.segments(kFt56);
    const int n_ft56 = event.counts.segments[kFt56];
    const int pairs = event.counts.segments[kFt12] * n_ft56;
    Candidate* candidates = event.candidates();
    int n = 0;
    for (int first = 0; first < pairs && n <= room; first += kTile) {
      const int length = min(kTile, pairs - first);
      team.for_lanes(length, [&](Ints items, Mask /*live*/) {
        const GridIndex pair(min(items + first, pairs - 1), n_ft56);
        meet(event.work, arm_of(ft12, pair.row), arm_of(ft56, pair.column), shared, first_lane(items));
      });
      n += team.compact(
          length, [&](int i) { return shared.mismatch[i] < max_mismatch; },
          [&](int i, int place) {
            if (n + place >= room) return;
            Candidate& candidate = candidates[n + place];
            const int before = (first + i) / n_ft56;
            const int after = (first + i) % n_ft56;
            candidate.at[kFt34] = guess_of({shared.x[i], shared.y[i], shared.sx[i], shared.sy[i], shared.qop[i]});
            candidate.reach = {{shared.position_reach[kAxial][i], shared.position_reach[kStereo][i]},
                               {shared.slope_reach[kAxial][i], shared.slope_reach[kStereo][i]}};
            candidate.segment[kFt12] = before;
            candidate.segment[kFt34] = -1;
            candidate.segment[kFt56] = after;
            candidate.mismatch = shared.mismatch[i];
            candidate.score = ft12[before].score + ft56[after].score - shared.mismatch[i];
          });
    }
    return n;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    Candidate* candidates = event.candidates();
    // Each segment may yet start a candidate of its own.
    const int room = event.candidate_room() - event.counts.segments[kFt12] - event.counts.segments[kFt56];

    // Among many close tracks, too many pairs meet. The cut is then tightened until they fit into the room.
    constexpr float kStrictestMismatch = 0.01F;  // beyond which the event is too complex
    int n = room + 1;
    for (float limit = event.model.cuts.max_mismatch; room >= 0 && n > room && limit > kStrictestMismatch;
         limit *= 0.5F) {
      n = join(team, shared, event, limit, room);
    }
    if (n > room) {
      event.give_up(team);
      n = 0;
    }
    for (int i = 0; i < n; ++i) adopt_segments(team, event, candidates[i]);
    team.once([&] {
      event.counts.followed = 0;
      event.counts.candidates = n;
    });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
