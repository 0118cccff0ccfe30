#pragma once

// Candidates compete for hits, and those that win enough become tracks.

#include "detectors/velo/tracks/follow.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

template <class Body>
HITWEAVE_FN void for_each_station(std::uint32_t stations, Body body) {
  for (; stations != 0; stations &= stations - 1) body(lowest_bit(stations));
}

template <class Body>
HITWEAVE_FN void for_each_hit(const Candidate& candidate, Body body) {
  const std::uint32_t below = candidate.twins_below;
  const std::uint32_t above = candidate.twins_above;
  if constexpr (kOnGpu) {
    // It reads the whole record at once, as it would otherwise wait for memory at each hit.
    const Candidate own = candidate;
    HITWEAVE_UNROLLED
    for (int station = 0; station < kStations; ++station) {
      if ((own.stations >> station & 1) != 0) body(int{own.hit[station]});
    }
  } else {
    for_each_station(candidate.stations, [&](int station) { body(int{candidate.hit[station]}); });
  }
  for_each_station(below, [&](int station) { body(candidate.hit[station] - 1); });
  for_each_station(above, [&](int station) { body(candidate.hit[station] + 1); });
}

HITWEAVE_FN int count_hits(const Candidate& candidate) {
  return count_bits(candidate.stations) + count_bits(candidate.twins_below) + count_bits(candidate.twins_above);
}

/// Twins differ by this much in z at least. They are this close in x and y if they are in one module, and in phi if
/// not.
inline constexpr float kLeastTwinStepMm = 0.5F;
inline constexpr float kSensorOverlapMm = 1.5F;
inline constexpr float kModuleOverlapRad = 0.1F;

/// A twin may miss the track by this much, and by this share of its distance from the other.
inline constexpr float kTwinMissMm = 0.2F;
inline constexpr float kTwinMissShare = 0.015F;

/// *Twins* are two hits of one particle in one station, where its modules or two sensors of a module overlap. This
/// lists the hits that may be the twin of the next, and returns how many there are.
template <class Team>
HITWEAVE_FN int list_twins(const Team& team, const Event& event) {
  team.once([&] { *event.listed = 0; });
  team.for_lanes(event.n_hits - 1, [&](Ints items, Mask live) {
    const RecordPlaces places(min(items, Ints(event.n_hits - 2)));
    const Hits a = gather_hits(event.hits, places);
    const Hits b = gather_hits(event.hits + 1, places);
    const Mask is_close = sum_of_squares(a.x - b.x, a.y - b.y) < square(kSensorOverlapMm);
    const Mask is_in_line = abs(less_product(a.x * b.y, a.y, b.x)) < kModuleOverlapRad * fused(a.x, b.x, a.y * b.y);
    const Mask may_be = a.station() == b.station() && abs(a.z - b.z) > kLeastTwinStepMm &&
                        (is_close || (!(a.module() == b.module()) && is_in_line));
    append_unordered(*event.listed, live && may_be)(event.twins, items);
  });
  return *event.listed;
}

/// The score of a track for being a primary or a secondary, and for each hole before its inner end and after its outer
/// one. A particle may stop anywhere, but only a secondary may begin anywhere.
struct Kind {
  float score, inner_hole, outer_hole;
};
inline constexpr Kind kPrimary{6.0F, -3.5F, -2.0F};
inline constexpr Kind kSecondary{1.0F, -0.5F, -2.0F};

/// What it scores for each station beyond three, and for each hit that it has lost to a better candidate.
inline constexpr float kStationScore = 3.0F;
inline constexpr float kLostHitScore = -4.0F;

/// A track keeps lost hits, up to this share of all, because the clusters of an electron pair merge. Beyond it, it is a
/// clone; unless it has so many hits of its own, and then it keeps only those.
inline constexpr float kMostLostShare = 0.61F;
inline constexpr int kLeastOwnHits = 5;

inline constexpr int kPasses = 2;

class Contest {
 public:
  HITWEAVE_FN Contest(const Event& event, int candidates, int pass) : event_(event), count_(candidates), pass_(pass) {}

  /// Lists the winners that have `least_score`, by their numbers from `first` on, and returns how many there are.
  template <class Team>
  HITWEAVE_FN int choose(const Team& team, int n_twins, float least_score, int first, int* winners) const {
    const Event& event = event_;
    team.for_lanes(count_, [&](Ints items, Mask live) { finish_scores(first_lane(items), live); });
    team.for_each(count_, [&](int index) {
      const std::uint32_t claim = claim_of(index);
      for_each_hit(event.candidates[index], [&](int hit) { atomic_min(event.claim[hit], claim); });
    });
    add_twins(team, n_twins);
    int* const wins = event.links;
    team.for_each(count_, [&](int index) { wins[index] = settle(index, least_score) ? 1 : 0; });
    if (pass_ + 1 < kPasses)
      team.for_lanes(event.n_hits, [&](Ints items, Mask live) { take_hits(first_lane(items), live, wins); });
    return team.pack(count_, count_,
                     [&](Ints items, auto keep) { keep(load(wins + first_lane(items)) > 0)(winners, items + first); });
  }

 private:
  static constexpr int kIndexBits = 15;
  static constexpr int kScoreBits = 14;

  /// The lowest claim wins: that of the latest pass, then of the highest score, then of the first candidate.
  [[nodiscard]] HITWEAVE_FN std::uint32_t claim_of(int index) const {
    constexpr int kTop = (1 << kScoreBits) - 1;
    const int rank = kTop - clamp(event_.score[index], 0, kTop);
    return static_cast<std::uint32_t>(kPasses - pass_) << (kIndexBits + kScoreBits) |
           static_cast<std::uint32_t>(rank << kIndexBits | index);
  }

  /// The first pass's winners keep their hits for good.
  HITWEAVE_FN void take_hits(int at, Mask live, const int* wins) const {
    int* const claims = reinterpret_cast<int*>(event_.claim) + at;
    const Ints claim = load(claims);
    const Ints index = claim & ((1 << kIndexBits) - 1);
    const Mask is_claimed = live && index < count_;
    const Mask is_taken = is_claimed && gather(wins, select(is_claimed, index, Ints(0))) > 0;
    store(claims, select(is_taken, Ints(static_cast<int>(kTaken)), claim));
  }

  /// A track is a primary, which points at the collisions, or a secondary, whichever scores more.
  HITWEAVE_FN void finish_scores(int at, Mask live) const {
    const Event& event = event_;
    PerLane<int> outer_hits{};
    PerLane<int> stations{};
    for_each_lane(live, [&](int lane) {
      const Candidate& own = event.candidates[at + lane];
      outer_hits[lane] = own.hit[lowest_bit(own.stations)] | own.hit[highest_bit(own.stations)] << 16;
      stations[lane] = count_bits(own.stations);
    });
    const Hits first = gather_hits(event.hits, outer_hits.get() & 0xFFFF);
    const Hits last = gather_hits(event.hits, outer_hits.get() >> 16);
    const Ints holes = select(live, load(event.holes + at), Ints(0));
    const Floats before = to_float(holes & ((1 << kHoleBits) - 1));
    const Floats after = to_float(holes >> kHoleBits);
    const Mask is_forward = sum_of_squares(first.x, first.y) < sum_of_squares(last.x, last.y);
    const auto score_as = [&](float score, float inner_hole, float outer_hole) {
      return score + inner_hole * select(is_forward, before, after) + outer_hole * select(is_forward, after, before);
    };
    const Floats as_primary =
        score_as(kPrimary.score, kPrimary.inner_hole, kPrimary.outer_hole) + score_of_pointing(first, last);
    const Floats as_secondary = score_as(kSecondary.score, kSecondary.inner_hole, kSecondary.outer_hole);
    const Floats of_length = kStationScore * to_float(stations.get() - 3);
    store(event.score + at, load(event.score + at) + in_steps(max(as_primary, as_secondary) + of_length));
  }

  /// Whether the other hit of a pair lies on the candidate that has won this one.
  [[nodiscard]] HITWEAVE_FN bool is_twin(int hit, int other) const {
    const std::uint32_t claim = event_.claim[hit];
    const int index = static_cast<int>(claim & ((1U << kIndexBits) - 1));
    if (index >= count_ || claim != claim_of(index) || event_.claim[other] <= claim) return false;
    const Candidate& candidate = event_.candidates[index];
    const Hit& own = event_.hits[hit];
    const Hit& twin = event_.hits[other];
    const std::uint32_t bit = 1U << station_of(own);
    const std::uint32_t before = candidate.stations & (bit - 1);
    const std::uint32_t after = candidate.stations ^ before ^ bit;
    const bool looks_back = after == 0 || (before != 0 && twin.z < own.z);
    const Hit& next = event_.hits[candidate.hit[looks_back ? highest_bit(before) : lowest_bit(after)]];
    const float share = (twin.z - own.z) / copy_sign(max(abs(next.z - own.z), kLeastLeverMm), next.z - own.z);
    const float dx = (next.x - own.x) * share;
    const float dy = (next.y - own.y) * share;
    return sum_of_squares(twin.x - own.x - dx, twin.y - own.y - dy) <
           fused(sum_of_squares(dx, dy), square(kTwinMissShare), square(kTwinMissMm));
  }

  template <class Team>
  HITWEAVE_FN void add_twins(const Team& team, int n_twins) const {
    const Event& event = event_;
    auto* const takers = reinterpret_cast<std::uint32_t*>(event.links);
    int* const steps = event.scored_tags;
    team.for_each(n_twins, [&](int i) {
      const int lower = event.twins[i];
      const int step = event.claim[lower] < event.claim[lower + 1] ? 1 : -1;
      const int hit = step > 0 ? lower : lower + 1;
      steps[i] = is_twin(hit, hit + step) ? step : 0;
      takers[i] = event.claim[hit];
    });
    team.for_those(
        n_twins, [&](int i) { return steps[i] != 0; },
        [&](int i) {
          const int twin = steps[i] > 0 ? event.twins[i] + 1 : event.twins[i];
          Candidate& candidate = event.candidates[takers[i] & ((1U << kIndexBits) - 1)];
          atomic_or(steps[i] > 0 ? candidate.twins_above : candidate.twins_below, 1U << station_of(event.hits[twin]));
          atomic_min(event.claim[twin], takers[i]);
        });
  }

  /// Whether a candidate becomes a track.
  [[nodiscard]] HITWEAVE_FN bool settle(int index, float least_score) const {
    Candidate& own = event_.candidates[index];
    const std::uint32_t claim = claim_of(index);
    int lost = 0;
    for_each_hit(own, [&](int hit) { lost += event_.claim[hit] != claim ? 1 : 0; });
    if (to_float(event_.score[index]) * (1 / kStepsPerBit) + kLostHitScore * to_float(lost) < least_score) return false;
    if (to_float(lost) <= kMostLostShare * to_float(count_hits(own))) return true;
    std::uint32_t won = 0;
    for_each_station(own.stations,
                     [&](int station) { won |= event_.claim[own.hit[station]] == claim ? 1U << station : 0; });
    own.stations = won;
    own.twins_below = own.twins_above = 0;
    return count_bits(won) >= kLeastOwnHits;
  }

  const Event& event_;
  int count_, pass_;
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
