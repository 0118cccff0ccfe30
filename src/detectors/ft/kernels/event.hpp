#pragma once

// One event's share of the workspace.

#include "detectors/ft/kernels/event_hits.hpp"
#include "detectors/ft/kernels/road_memory.hpp"
#include "detectors/ft/workspace.hpp"
#include "detectors/straws/kernels/curves.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// The weight of a hit that a good line or track already has. It still counts, because close tracks
/// share straws, but four free hits outvote eight claimed ones.
inline constexpr float kClaimed = 0.4F;

/// The weight of a hit on a weak line: it seeds no further line, but is free to join one.
inline constexpr float kTried = 0.95F;

HITWEAVE_FN int hit_of(int link) { return link >> 1; }

struct Event {
  static constexpr int kRoadRoom = 112;

  const Workspace& work;
  const Model& model;
  int index;
  int offset;
  EventHits hits;
  const int* first_hit;
  EventCounts& counts;

  HITWEAVE_FN Event(const Workspace& workspace, int event)
      : work(workspace),
        model(*workspace.model),
        index(event),
        offset(first_row(workspace.input, event)),
        hits(workspace.hits, offset),
        first_hit(workspace.first_hit + event * (kLayers + 1)),
        counts(workspace.counts[event]) {}

  /// Where each layer of a view starts among the hits; entry 8 is the view's end.
  [[nodiscard]] HITWEAVE_FN const int* layers(int station, int view) const {
    return first_hit + station * kStationLayers + view * kViewLayers;
  }

  [[nodiscard]] HITWEAVE_FN int first_segment(int station) const {
    return (offset + first_hit[station * kStationLayers]) / kHitsPerSegment;
  }
  [[nodiscard]] HITWEAVE_FN int segment_room(int station) const {
    return first_segment(station + 1) - first_segment(station);
  }
  [[nodiscard]] HITWEAVE_FN Segment* segments(int station) const { return work.segments + first_segment(station); }

  [[nodiscard]] HITWEAVE_FN int first_candidate() const {
    return offset / kHitsPerCandidate + index * kSpareCandidates;
  }
  [[nodiscard]] HITWEAVE_FN int candidate_room() const {
    return first_hit[kLayers] / kHitsPerCandidate + kSpareCandidates;
  }
  [[nodiscard]] HITWEAVE_FN Candidate* candidates() const { return work.candidates + first_candidate(); }

  /// The event has outgrown its room. It goes on through the stages and reports no tracks.
  template <class Team>
  HITWEAVE_FN void give_up(const Team& team) const {
    team.once([&] { atomic_or(work.events.status[index], status::kTooComplex); });
  }

  /// How many of a road's hits or anchors can be used.
  template <class Team>
  [[nodiscard]] HITWEAVE_FN int within_road_room(const Team& team, int count) const {
    if (count > kRoadRoom) give_up(team);
    return count > kRoadRoom ? 0 : count;
  }

  /// Fills a road with the hits of a view that come within `reach` of its guess, and returns how many there are.
  template <class Team, class Memory>
  HITWEAVE_FN int collect(const Team& team, Memory& road, int station, int view, float reach) const {
    const View& own = model.views[2 * station + view];
    const int first = layers(station, view)[0];
    const int count = team.pack(layers(station, view)[kViewLayers] - first, kRoadRoom, [&](Ints items, auto keep) {
      const int at = first + first_lane(items);
      const Ints layer = load(hits.slot + at) & (kViewLayers - 1);
      const Floats gain = look_up(own.gain, kViewLayers, layer);
      const Floats v = (load(hits.u + at) - look_up(road.u, kViewLayers, layer)) * gain;
      const Floats r = load(hits.radius + at) * look_up(road.secant, kViewLayers, layer) * abs(gain);
      const RoadHit<Floats> near{load(hits.dz + at), v, r, load(hits.weight + at)};
      road.put(keep(abs(v) - r < reach), near, layer, items + first);
    });
    return within_road_room(team, count);
  }
};

/// A search's team and its memory: for any event, or for a *light* one, which has few hits in each view.
struct ForAny {
  static constexpr int kThreads = 32;
  static constexpr int kRegisters = 64;
  static constexpr int kMostInView = kMaxEventHits;
  using Memory = RoadMemoryOf<Event::kRoadRoom>;
};

struct ForLight {
  static constexpr int kThreads = 8;
  static constexpr int kRegisters = 80;
  static constexpr int kMostInView = 32;
  using Memory = RoadMemoryOf<kMostInView, 2 * kMostInView>;
  static_assert(Memory::kAnchorRoom <= Event::kRoadRoom);
};

/// The stages before Match run one team for FT12 and one for FT56 of each event.
HITWEAVE_FN int event_of(int group) { return group >> 1; }
HITWEAVE_FN int outer_station_of(int group) { return (group & 1) == 0 ? kFt12 : kFt56; }

using straws::evaluate;

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
