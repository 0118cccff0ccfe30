#pragma once

#include <cstdint>

#include "detectors/ft/kernels/bends.hpp"
#include "detectors/ft/kernels/candidate.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Starts candidates from the segments that Match left alone: tracks that leave after FT34, are born
/// before it, or have too few hits on the other side. Each axial hit in FT34 implies a q/p for such
/// a segment, and the q/p whose track passes the most wires is kept.
template <class Form>
struct CircleSeeds : Form {
  static constexpr const char* kName = "CircleSeeds";
  static constexpr int kRoom = Form::kMostInView < 1024 ? Form::kMostInView : 1024 - kWidestLanes;
  struct Shared {
    int free_hits[kRoom + kWidestLanes];
  };
  Workspace work;

  /// Segments that meet worse may be a meson and the muon that it decayed to, so each is tried alone too.
  static constexpr float kSureMismatch = 0.5F;
  static constexpr int kSureFt34Hits = 12;    // of 16
  static constexpr float kLeastVotes = 2.5F;  // about three wires
  static constexpr std::uint32_t kSettled = ~1U;

  /// Lower is better. The candidate's index breaks ties.
  HITWEAVE_FN static std::uint32_t standing(const Candidate& candidate, int index) {
    constexpr float kAboveAnyScore = 64;
    constexpr float kStepsPerHit = 1024;  // so that the whole range fits 16 bits
    const int shortfall =
        truncate(clamp(kStepsPerHit * (kAboveAnyScore - candidate.score), 0.0F, kStepsPerHit * kAboveAnyScore - 1));
    return static_cast<std::uint32_t>(shortfall) << 16 | static_cast<std::uint32_t>(index);
  }

  /// A match that FT34 confirms, and that is the best for both of its segments, settles them and
  /// claims its FT34 hits.
  template <class Team>
  HITWEAVE_FN static void settle_matches(const Team& team, const Event& event) {
    const Candidate* candidates = event.candidates();
    const auto best_match = [&](int i, int station) -> std::uint32_t& {
      return event.segments(station)[candidates[i].segment[station]].best_match;
    };
    const int n = event.counts.candidates;
    team.for_each(n, [&](int i) {
      atomic_min(best_match(i, kFt12), standing(candidates[i], i));
      atomic_min(best_match(i, kFt56), standing(candidates[i], i));
    });
    for (int i = 0; i < n; ++i) {
      const Candidate& candidate = candidates[i];
      const std::uint32_t own = standing(candidate, i);
      if (candidate.n_hits[kFt34] < kSureFt34Hits || candidate.mismatch > kSureMismatch ||
          best_match(i, kFt12) != own || best_match(i, kFt56) != own)
        continue;
      team.for_each(kStationLayers, [&](int layer) {
        const int link = candidate.links[kStationLayers + layer];
        if (link != kNoLink) event.hits.weight[hit_of(link)] = kClaimed;
        if (layer == 0) best_match(i, kFt12) = best_match(i, kFt56) = kSettled;
      });
    }
  }

  template <class Team>
  HITWEAVE_FN static Best<6> best_qop(const Team& team, const Event& event, int station, const Segment& segment,
                                      const int* free_hits, int n_free) {
    const Model& model = event.model;
    const View& view = model.views[2 * kFt34 + kAxial];
    const int* layers = event.layers(kFt34, kAxial);
    const EventHits& hits = event.hits;
    const BendsToFt34 bends(event.work, station, segment.guess);

    return team.template best_of<6>(n_free, [&](Ints index) {
      const Ints seed = select(index < n_free - 1, load(free_hits + first_lane(index)), Ints(free_hits[n_free - 1]));
      const Ints layer = gather(hits.slot, seed) & (kViewLayers - 1);
      const Floats u = gather(hits.u, seed);
      const Floats dz = look_up(view.dz, kViewLayers, layer);
      const Floats kick = look_up(view.kick, kViewLayers, layer);

      const Arrival<Floats> arrival = bends.through(u, dz, kick);
      const Arc arc(arrival.track);
      const Floats per_width = 1.0F / (kWireRoad * model.straw_radius * (1.0F + arc.tx * arc.tx));
      Floats votes = 0.0F;
      for (int pair = 0; pair < kDoubleLayers; ++pair) {
        votes += count_wires(hits, layers, pair, per_width, [&](int hit) {
          return arc.at(hits.dz[hit], view.kick[hits.slot[hit] & (kViewLayers - 1)]);
        });
      }
      return bid_for(arrival, votes);
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    const Model& model = event.model;
    settle_matches(team, event);

    const int* layers = event.layers(kFt34, kAxial);
    const int n_free = team.pack(layers[kViewLayers] - layers[0], kRoom, [&](Ints hit, auto keep) {
      keep(load(event.hits.weight + layers[0] + first_lane(hit)) > kClaimed)(shared.free_hits, hit + layers[0]);
    });
    if (n_free > kRoom) event.give_up(team);

    const int matched = event.counts.candidates;
    int n = matched;
    for (int station = kFt12; station <= kFt56 && n_free >= 2 && n_free <= kRoom; station += 2) {
      for (int i = 0; i < event.counts.segments[station]; ++i) {
        const Segment& segment = event.segments(station)[i];
        if (segment.best_match == kSettled) continue;
        // Extend may need this segment's hits, if it was the match that failed rather than the segment.
        team.for_each(kStationLayers, [&](int layer) {
          if (segment.links[layer] != kNoLink) event.hits.weight[hit_of(segment.links[layer])] = 1.0F;
        });
        const Best<6> best = best_qop(team, event, station, segment, shared.free_hits, n_free);
        if (!(best.score > kLeastVotes)) continue;
        if (n == event.candidate_room()) {
          event.give_up(team);
          break;
        }
        Candidate& candidate = event.candidates()[n++];
        team.once([&] {
          // The seed's wire stands in for the track, up to a straw's radius away.
          constexpr float kSeedReachInRadii = 3;
          aim_at_ft34(model, station, segment.slope_error, best, kSeedReachInRadii * model.straw_radius, candidate);
          candidate.segment[kFt12] = candidate.segment[kFt34] = candidate.segment[kFt56] = -1;
          candidate.segment[station] = i;
          candidate.score = segment.score;
        });
        adopt_segments(team, event, candidate);
      }
    }
    team.once([&] {
      event.counts.followed = matched;
      event.counts.candidates = n;
    });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
