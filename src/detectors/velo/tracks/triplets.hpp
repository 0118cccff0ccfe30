#pragma once

// Each hit finds the straightest triplet of which it is the middle. Triplets that agree make chains.

#include "detectors/velo/tracks/likelihood.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// A triplet that leaves out a station must be this much straighter, in its squared kink, and loses so many bits.
inline constexpr float kGapFactor = 2.5F;
inline constexpr float kGapScore = -5.0F;

/// Toward a hit that does not exist.
inline constexpr float kAbsurdSlope = 1e4F;

struct Slopes {
  Floats tx, ty;
};

/// Good to 1e-5 for a positive number, by two of Newton's steps from a guess at its bits. That is enough to choose a
/// triplet, and a third of a GPU's division.
HITWEAVE_FN Floats quick_inverse(Floats value) {
  Floats inverse = as_floats(0x7EF311C7 - as_ints(value));
  inverse = inverse * less_product(2.0F, value, inverse);
  return inverse * less_product(2.0F, value, inverse);
}

HITWEAVE_FN Slopes slopes_between(const Hits& middle, const Hits& hit, int direction, Mask exists) {
  const Floats per_z = quick_inverse(max(direction > 0 ? hit.z - middle.z : middle.z - hit.z, Floats(kLeastLeverMm)));
  return {select(exists, (hit.x - middle.x) * per_z, Floats(kAbsurdSlope)), (hit.y - middle.y) * per_z};
}

/// The hits that a middle hit is tried with on one side, in the first pass. They do not wrap around in phi. That
/// separates the hits of very few tracks that point at the beam, and lets them be read in a row.
class NearPartners {
 public:
  static constexpr int kCount = kNearest;

  HITWEAVE_FN NearPartners(const Event& event, const Pool& pool, const Hits& middle, Ints station, int /*direction*/)
      : NearPartners(pool.nearest(event, station, middle.edge(), kCount)) {}

  HITWEAVE_FN static constexpr bool may_pair(int /*back*/, int /*onward*/) { return true; }
  template <class Number>
  HITWEAVE_FN static auto skips_station(Number which) {
    return which >= kCount;
  }

  [[nodiscard]] HITWEAVE_FN Ints place_of(Ints which) const { return lowest_ + which; }
  [[nodiscard]] HITWEAVE_FN Slopes slopes_to(const Pool& pool, const Hits& middle, int which, int direction) const {
    return slopes_between(middle, gather_hits(pool.hits + which, places_), direction, left_ > which);
  }

 private:
  HITWEAVE_FN explicit NearPartners(const Nearest& nearest)
      : lowest_(max(nearest.lowest, nearest.first)), left_(nearest.end - lowest_), places_(lowest_) {}

  Ints lowest_, left_;
  RecordPlaces<Ints> places_;
};

/// In the second pass they are more, and some are in the station after the next.
class FarPartners {
 public:
  static constexpr int kNext = 8;
  static constexpr int kCount = kNext + 2;

  HITWEAVE_FN FarPartners(const Event& event, const Pool& pool, const Hits& middle, Ints station, int direction)
      : next_(pool.nearest(event, station, middle.edge(), kNext)),
        beyond_(pool.nearest(event, station + direction, middle.edge(), kCount - kNext)) {}

  /// Along a line phi only rises or only falls, so the outer hits are not both well to one side of the middle.
  /// Only one of them may skip a station.
  HITWEAVE_FN static constexpr bool may_pair(int back, int onward) {
    constexpr int kFarToOneSide = 10;  // the product of their distances from it, in half places
    if (back >= kNext || onward >= kNext) return back < kNext || onward < kNext;
    return (2 * back + 1 - kNext) * (2 * onward + 1 - kNext) < kFarToOneSide;
  }
  template <class Number>
  HITWEAVE_FN static auto skips_station(Number which) {
    return which >= kNext;
  }

  [[nodiscard]] HITWEAVE_FN Ints place_of(Ints which) const {
    return select(which < kNext, next_[which], beyond_[which - kNext]);
  }
  [[nodiscard]] HITWEAVE_FN Slopes slopes_to(const Pool& pool, const Hits& middle, int which, int direction) const {
    const Nearest& own = which < kNext ? next_ : beyond_;
    return slopes_between(middle, gather_hits(pool.hits, own[which % kNext]), direction, own.exist());
  }

 private:
  Nearest next_, beyond_;
};

/// A link is the place in the pool of the hit before, and above 16 bits that of the hit after.
inline constexpr int kNoLink = -1;

/// A *scored tag* is a hit's tag with its triplet's score, up to this, in the place of its edge.
inline constexpr float kMostTripletScore = 100;

template <class Side, class Team>
HITWEAVE_FN void find_triplets(const Team& team, const Layout& layout, const Event& event, const Pool& pool) {
  constexpr int kChoiceBits = 4;
  static_assert(Side::kCount <= 1 << kChoiceBits);
  team.for_lanes(pool.count, [&](Ints items, Mask /*live*/) {
    const Hits middle = gather_hits(pool.hits, min(items, Ints(pool.count - 1)));
    const Ints neighbours = gather(layout.neighbours, middle.module());
    const Side before(event, pool, middle, (neighbours & 0xFF) - 1, -1);
    const Side after(event, pool, middle, (neighbours >> 8) - 1, 1);
    Slopes back[Side::kCount];
    HITWEAVE_UNROLLED
    for (int i = 0; i < Side::kCount; ++i) back[i] = before.slopes_to(pool, middle, i, -1);
    // Positive floats are ordered like their bits, of which the lowest can carry the choice.
    const Ints none = as_ints(square(kAbsurdSlope / 2)) & -(1 << 2 * kChoiceBits);
    Ints best = none;
    HITWEAVE_UNROLLED
    for (int j = 0; j < Side::kCount; ++j) {
      const Slopes onward = after.slopes_to(pool, middle, j, 1);
      Ints best_back = none;
      HITWEAVE_UNROLLED
      for (int i = 0; i < Side::kCount; ++i) {
        if (!Side::may_pair(i, j)) continue;
        Floats squared_kink = sum_of_squares(back[i].tx + onward.tx, back[i].ty + onward.ty);
        if (Side::skips_station(max(i, j))) squared_kink = squared_kink * kGapFactor;
        best_back = min(best_back, (as_ints(squared_kink) & -(1 << 2 * kChoiceBits)) | i << kChoiceBits);
      }
      best = min(best, best_back | j);
    }
    const Ints i = best >> kChoiceBits & ((1 << kChoiceBits) - 1);
    const Ints j = best & ((1 << kChoiceBits) - 1);
    const Ints first = select(best < none, before.place_of(i), Ints(0));
    const Ints last = select(best < none, after.place_of(j), Ints(0));
    const Floats score = score_of_hit(line_through(gather_hits(pool.hits, first), middle), gather_hits(pool.hits, last),
                                      hits_per_station(pool)) +
                         select(Side::skips_station(max(i, j)), Floats(kGapScore), Floats(0.0F));
    const Mask is_good = best < none && score > 0.0F;
    store(event.links + first_lane(items), select(is_good, first | last << 16, Ints(kNoLink)));
    const Ints steps = in_steps(clamp(score, 0.0F, kMostTripletScore));
    store(event.scored_tags + first_lane(items),
          (middle.tag & ((1 << Hits::kEdgeShift) - 1)) | steps << Hits::kEdgeShift);
  });
}

/// Writes a candidate for each chain, and its two ends, as far as there is `room`, and returns how many chains there
/// are.
template <class Team>
HITWEAVE_FN int chain_triplets(const Team& team, const Event& event, const Pool& pool, int room) {
  int* const heads = event.holes;
  const int chains = team.pack(pool.count, room, [&](Ints items, auto keep) {
    const Ints link = load(event.links + first_lane(items));
    const Ints before = clamp(link & 0xFFFF, 0, pool.count - 1);
    keep(link >= 0 && !((gather(event.links, before) >> 16) == items))(heads, items);
  });
  team.for_each(min(chains, room), [&](int index) {
    Candidate& candidate = event.candidates[index];
    if constexpr (kOnGpu) candidate = {};  // `for_each_hit` reads all of it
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
    const auto list_end = [&](int end, int outer, int inner) {
      event.end_hits[end] = (event.scored_tags[outer] & kMostHits) | (event.scored_tags[inner] & kMostHits) << 16;
    };
    list_end(2 * index, last, hit);
    add(last);
    while ((link & 0xFFFF) == last) {
      score += add(last = hit);
      hit = link >> 16;
      link = event.links[hit];
    }
    add(hit);
    list_end(2 * index + 1, hit, last);
    candidate.stations = stations;
    candidate.twins_below = candidate.twins_above = 0;
    event.score[index] = score;
    event.holes[index] = 0;
  });
  return chains;
}

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
