#pragma once

// Follows both ends of each candidate from station to station, across gaps, until they leave the sensors.

#include "detectors/velo/tracks/likelihood.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// Seen along the beam, the sensors fill the space between two squares that stand on a corner. Their edges are at
/// these values of |x| + |y|, and the outer one varies from sensor to sensor.
inline constexpr float kInnerEdgeMm = 7.2F;
inline constexpr float kNearestOuterEdgeMm = 47.0F;
inline constexpr float kFurthestOuterEdgeMm = 54.0F;
inline constexpr float kEdgeMarginMm = 0.3F;

/// Along x = y there is a slit between two sensors. This is its width in |x - y|, and where it begins in |x| + |y|.
inline constexpr float kSlitMm = 4.5F;
inline constexpr float kSlitFromMm = 26.0F;

/// A hit needs this score to be taken, and an end stops after so many working stations in a row without one.
inline constexpr float kLeastHitScore = 2.5F;
inline constexpr int kMostMisses = 2;

/// A *hole* is a working sensor that a track crosses without a hit. They are counted in a byte for each end.
inline constexpr int kHoleBits = 8;

/// An end of a candidate. Its number is twice the candidate's, and one more for the end at the larger z.
struct End {
  Ints hits;  // the outermost, and above 16 bits the next
  Line line;
  Ints number, station, misses;  // the station is the next to search

  [[nodiscard]] HITWEAVE_FN Ints direction() const { return (number & 1) * 2 - 1; }
};

/// Where an end comes through its next station.
struct Crossing {
  Floats x, y, reach;
  Ints module;

  HITWEAVE_FN Crossing(const Layout& layout, const End& end) {
    // The odd modules are on the side where x + y is positive.
    this->module = clamp(end.station, 0, kStations - 1) * 2 + select(end.line.x + end.line.y > 0.0F, Ints(1), Ints(0));
    const Floats z = gather(layout.module_z, module);
    x = end.line.x_at(z);
    y = end.line.y_at(z);
    reach = abs(x) + abs(y);
  }
};

class Follower {
 public:
  HITWEAVE_FN Follower(const Layout& layout, const Event& event, const Pool& all)
      : layout_(layout), event_(event), all_(all) {}

  /// Most ends stop at once, or after two misses. They leave the list at those times, which keeps the lanes full.
  template <class Team>
  HITWEAVE_FN void follow(const Team& team, int candidates) const {
    team.once([&] { *event_.listed = 0; });
    team.for_lanes(2 * candidates, [&](Ints all_items, Mask live) {
      const Ints items = min(all_items, Ints(2 * candidates - 1));
      const Ints hits = load_within(event_.end_hits, 2 * candidates, items);
      const Hits last = gather_hits(event_.hits, hits & 0xFFFF);
      End end{hits, line_through(gather_hits(event_.hits, hits >> 16), last), items, last.station(), 0};
      end.station += end.direction();
      const Packer packer = append_unordered(*event_.listed, live && may_go_on(end, Crossing(layout_, end)));
      packer(event_.links, hits);
      packer(event_.end_progress, progress_of(end));
    });
    int count = *event_.listed;
    HITWEAVE_ROLLED
    for (int round = 0; round < 2; ++round) {
      team.for_lanes(count, [&](Ints items, Mask live) {
        advance(first_lane(items), live, round == 0 ? kMostMisses : kStations);
      });
      if (round > 0) break;
      count = team.pack(count, count, [&](Ints items, auto keep) {
        const Ints hits = load(event_.links + first_lane(items));
        const Ints progress = load(event_.end_progress + first_lane(items));
        const Packer packer = keep(progress >= 0);
        packer.exactly(event_.links, hits);
        packer.exactly(event_.end_progress, progress);
      });
    }
  }

 private:
  static constexpr int kStationShift = 16;
  static constexpr int kMissesShift = 22;

  HITWEAVE_FN static Ints progress_of(const End& end) {
    return end.number | (end.station & 63) << kStationShift | end.misses << kMissesShift;
  }

  /// Takes the listed ends from `at` on through some stations. One that has stopped gets a progress of -1.
  HITWEAVE_FN void advance(int at, Mask live, int stations) const {
    const Ints hits = select(live, load(event_.links + at), Ints(event_.links[at]));
    const Ints progress = select(live, load(event_.end_progress + at), Ints(event_.end_progress[at]));
    End end{hits, line_through(gather_hits(event_.hits, hits >> 16), gather_hits(event_.hits, hits & 0xFFFF)),
            progress & 0xFFFF, progress >> kStationShift & 63, progress >> kMissesShift};
    Crossing crossing(layout_, end);
    HITWEAVE_ROLLED
    for (int i = 0; i < stations && any(live); ++i) {
      take_station(end, crossing, live);
      crossing = Crossing(layout_, end);
      live = live && may_go_on(end, crossing);
      end.station = clamp(end.station, 0, kStations - 1);
    }
    store(event_.links + at, end.hits);
    store(event_.end_progress + at, select(live, progress_of(end), Ints(-1)));
  }

  [[nodiscard]] HITWEAVE_FN static Mask may_go_on(const End& end, const Crossing& crossing) {
    const Mask is_on_same_side = fused(crossing.x, end.line.x, crossing.y * end.line.y) > 0.0F;
    return end.station >= 0 && end.station < kStations && end.misses < kMostMisses && is_on_same_side &&
           crossing.reach > kInnerEdgeMm - kEdgeMarginMm && crossing.reach < kFurthestOuterEdgeMm;
  }

  HITWEAVE_FN void take_station(End& end, const Crossing& crossing, Mask live) const {
    const Floats turn = select(live, turn_of(crossing.x, crossing.y), Floats(0.0F));
    const Nearest nearest =
        all_.nearest(event_, end.station, truncate(fused(turn, to_float(event_.bins), 0.5F)), kNearest);
    Ints best = 0x7FFFFFFF;
    HITWEAVE_UNROLLED
    for (int i = 0; i < kNearest; ++i)
      best = min(best, (as_ints(end.line.squared_miss(gather_hits(all_.hits, nearest[i]))) & -kNearest) | i);
    const Hits hit = gather_hits(all_.hits, nearest[best & (kNearest - 1)]);
    const Floats score = score_of_hit(end.line, hit, hits_per_station(all_));

    const Mask is_found = live && nearest.exist() && score > kLeastHitScore;
    const Mask is_working = gather(layout_.live_sensors, crossing.module) == lhcb::kSensorsPerModule &&
                            (abs(crossing.x - crossing.y) > kSlitMm || crossing.reach < kSlitFromMm);
    const Mask is_hole = !is_found && is_working && crossing.reach > kInnerEdgeMm + kEdgeMarginMm &&
                         crossing.reach < kNearestOuterEdgeMm;
    const Ints steps = in_steps(select(is_found, score, Floats(0.0F)));
    for_each_lane(live && (is_found || is_hole), [&](int lane) {
      const int index = lane_of(end.number, lane) / 2;
      if ((lane_bits(is_hole) >> lane & 1) != 0) {
        atomic_add(event_.holes[index], 1 << lane_of(end.number, lane) % 2 * kHoleBits);
        return;
      }
      const int station = lane_of(end.station, lane);
      event_.candidates[index].hit[station] = static_cast<std::uint16_t>(lane_of(hit.number(), lane));
      atomic_or(event_.candidates[index].stations, 1U << station);
      atomic_add(event_.score[index], lane_of(steps, lane));
    });

    const Line onward = line_through({end.line.x, end.line.y, end.line.z, 0}, hit);
    const auto either = [&](Floats found, Floats missed) { return select(is_found, found, missed); };
    end.line = {either(onward.x, end.line.x),   either(onward.y, end.line.y),   either(onward.z, end.line.z),
                either(onward.tx, end.line.tx), either(onward.ty, end.line.ty), either(onward.lever, end.line.lever)};
    end.hits = select(is_found, hit.number() | (end.hits & 0xFFFF) << 16, end.hits);
    end.misses = select(is_found, Ints(0), end.misses + select(is_working, Ints(1), Ints(0)));
    end.station += end.direction();
  }

  const Layout& layout_;
  const Event& event_;
  const Pool& all_;
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
