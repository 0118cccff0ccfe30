#pragma once

// Each hit finds the straightest triplet of which it is the middle. Triplets that agree make chains.

#include "detectors/velo/tracks/likelihood.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// A triplet that leaves out a station must be this much straighter, in its squared kink, and loses so many bits.
inline constexpr float kGapFactor = 2.5F;
inline constexpr float kGapScore = -5.0F;

/// The hits that a middle hit is tried with on one side: `kNext` in the next station, and `kBeyond` in the one after.
template <int kNext, int kBeyond>
struct Partners {
  static constexpr int kCount = kNext + kBeyond;
  Nearest next, beyond;

  HITWEAVE_FN Partners(const Event& event, const Pool& pool, const Hits& middle, Ints station, int direction)
      : next(pool.nearest(event, station, middle.edge(), kNext)),
        beyond(kBeyond > 0 ? pool.nearest(event, station + direction, middle.edge(), kBeyond) : next) {}

  [[nodiscard]] HITWEAVE_FN Ints place_of(Ints which) const {
    return kBeyond > 0 ? select(which < kNext, next[which], beyond[which - kNext]) : next[which];
  }

  /// Where a station is empty, the slope in x is `absurd`.
  [[nodiscard]] HITWEAVE_FN Line line_to(const Pool& pool, const Hits& middle, int which, float absurd) const {
    const Nearest& own = which < kNext ? next : beyond;
    Line line = line_through(middle, gather_hits(pool.hits, own[which < kNext ? which : which - kNext]));
    line.tx = select(own.exist(), line.tx, Floats(absurd));
    return line;
  }
};

/// A link is the place in the pool of the hit before, and above 16 bits that of the hit after.
inline constexpr int kNoLink = -1;

/// A *scored tag* is a hit's tag with its triplet's score in the place of its edge.
inline constexpr float kMostTripletScore = 100;

template <int kNext, int kBeyond, class Team>
HITWEAVE_FN void find_triplets(const Team& team, const Layout& layout, const Event& event, const Pool& pool) {
  using Side = Partners<kNext, kBeyond>;
  constexpr float kAbsurdSlope = 1e4F;
  constexpr int kChoiceBits = 4;
  static_assert(Side::kCount <= 1 << kChoiceBits);
  team.for_lanes(pool.count, [&](Ints items, Mask /*live*/) {
    const Hits middle = gather_hits(pool.hits, min(items, Ints(pool.count - 1)));
    const Side before(event, pool, middle, gather(layout.neighbour[0], middle.module()), -1);
    const Side after(event, pool, middle, gather(layout.neighbour[1], middle.module()), 1);
    Floats tx[Side::kCount];
    Floats ty[Side::kCount];
    HITWEAVE_UNROLLED
    for (int i = 0; i < Side::kCount; ++i) {
      const Line line = before.line_to(pool, middle, i, kAbsurdSlope);
      tx[i] = line.tx;
      ty[i] = line.ty;
    }
    // Positive floats are ordered like their bits, of which the lowest can carry the choice.
    Ints best = as_ints(square(kAbsurdSlope / 2));
    HITWEAVE_UNROLLED
    for (int j = 0; j < Side::kCount; ++j) {
      const Line line = after.line_to(pool, middle, j, -kAbsurdSlope);
      HITWEAVE_UNROLLED
      for (int i = 0; i < Side::kCount; ++i) {
        if (i >= kNext && j >= kNext) continue;
        Floats squared_kink = sum_of_squares(tx[i] - line.tx, ty[i] - line.ty);
        if (i >= kNext || j >= kNext) squared_kink = squared_kink * kGapFactor;
        best = min(best, (as_ints(squared_kink) & -(1 << 2 * kChoiceBits)) | (i << kChoiceBits | j));
      }
    }
    const Ints i = best >> kChoiceBits & ((1 << kChoiceBits) - 1);
    const Ints j = best & ((1 << kChoiceBits) - 1);
    const Ints first = before.place_of(i);
    const Ints last = after.place_of(j);
    const Floats score = score_of_hit(line_through(gather_hits(pool.hits, first), middle), gather_hits(pool.hits, last),
                                      hits_per_station(pool)) +
                         select(max(i, j) < kNext, Floats(0.0F), Floats(kGapScore));
    const Mask is_good = as_floats(best) < square(kAbsurdSlope / 2) && score > 0.0F;
    store(event.links + first_lane(items), select(is_good, first | last << 16, Ints(kNoLink)));
    const Ints steps = in_steps(clamp(score, 0.0F, kMostTripletScore));
    store(event.scored_tags + first_lane(items), (middle.tag & ((1 << Hits::kEdgeShift) - 1)) | steps << Hits::kEdgeShift);
  });
}

/// Writes a candidate for each chain, as far as there is `room`, and returns how many chains there are.
template <class Team>
HITWEAVE_FN int chain_triplets(const Team& team, const Event& event, const Pool& pool, int room) {
  int* const heads = event.ends.progress;
  const int chains = team.pack(pool.count, room, [&](Ints items, auto keep) {
    const Ints link = load(event.links + first_lane(items));
    const Ints before = clamp(link & 0xFFFF, 0, pool.count - 1);
    keep(link >= 0 && !(gather(event.links, before) >> 16 == items))(heads, items);
  });
  team.for_each(min(chains, room), [&](int index) {
    Candidate& candidate = event.candidates[index];
    std::uint32_t stations = 0;
    const auto add = [&](int hit) {
      const int tag = event.scored_tags[hit];
      candidate.hit[station_in(tag)] = static_cast<std::uint16_t>(tag & kMostHits);
      stations |= 1U << station_in(tag);
      return tag >> Hits::kEdgeShift;
    };
    int hit = heads[index];
    int link = event.links[hit];
    int last = link & 0xFFFF;
    int score = 0;
    add(last);
    while ((link & 0xFFFF) == last) {
      score += add(last = hit);
      hit = link >> 16;
      link = event.links[hit];
    }
    add(hit);
    candidate.stations = stations;
    candidate.twins_below = candidate.twins_above = 0;
    event.score[index] = score;
    event.holes[index] = 0;
  });
  return chains;
}

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
