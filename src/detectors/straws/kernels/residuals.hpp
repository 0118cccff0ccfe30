#pragma once

#include <cstdint>

#include "detectors/straws/residuals.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

/// Fills the rows of the pool that belong to some hits of a track. Those hits always find room.
class CrossingList {
 public:
  CrossingList() = default;
  HITWEAVE_FN CrossingList(const Residuals& residuals, HitSpan hits)
      : names_(residuals.names),
        next_(residuals.pool + kCrossingsPerHit * static_cast<std::int64_t>(hits.first)),
        spare_((kCrossingsPerHit - 1) * hits.count) {}

  HITWEAVE_FN void add(const Crossing& crossing) {
    if (!crossing.is_on_track && (spare_ == 0 || names_[crossing.straw].id < 0)) return;
    spare_ -= crossing.is_on_track ? 0 : 1;
    *next_++ = crossing;
  }

  /// After all hits were added.
  HITWEAVE_FN void close() {
    for (; spare_ > 0; --spare_) next_++->straw = -1;
  }

 private:
  const StrawName* names_;
  Crossing* next_;
  int spare_;
};

/// A straw against a fitted track, from which `distance` and `track_variance` are. A hit that the fit has used has
/// drawn the track toward it, by the share of its variance that the track's is. That is undone here (Fruehwirth, Nucl.
/// Instrum. Meth. A 262 (1987) 444).
HITWEAVE_FN Crossing unbiased(Crossing crossing, float hit_variance, float track_variance) {
  constexpr float kLeastFreedom = 1e-4F;
  crossing.variance = hit_variance + track_variance;
  if (!crossing.is_on_track) return crossing;
  const float freedom = max(1.0F - track_variance / hit_variance, kLeastFreedom);
  const float measured = crossing.side * crossing.radius;
  crossing.distance = measured - (measured - crossing.distance) / freedom;
  crossing.variance = hit_variance / freedom;
  return crossing;
}

/// The first of some straws, which are sorted by their `u`, that lies beyond this one.
template <class Straw>
HITWEAVE_FN int first_beyond(const Straw* straws, int first, int end, float u) {
  while (first < end) {
    const int middle = (first + end) / 2;
    if (straws[middle].u > u) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

struct CountResiduals {
  static constexpr const char* kName = "Residuals";
  struct Shared {};
  Residuals work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int track) const {
    const HitSpan span = work.spans[track];
    const Crossing* own = work.pool + kCrossingsPerHit * static_cast<std::int64_t>(span.first);
    const auto count = team.sum(kCrossingsPerHit * span.count, [&](int i) { return own[i].straw >= 0; });
    team.once([&] { work.of_tracks.sizes[track] = static_cast<int>(count); });
  }
};

struct WriteResiduals {
  static constexpr const char* kName = "Residuals";
  struct Shared {};
  Residuals work;

  HITWEAVE_FN void write(const Crossing& own, int row) const {
    constexpr std::uint32_t kNotANumber = 0x7FC00000;
    const ResidualColumns& out = work.columns;
    // Adding 0 turns a negative zero into a plain one.
    const auto if_fired = [&](float value) { return own.hit == kSilent ? float_of(kNotANumber) : value + 0.0F; };
    out.straw[row] = work.names[own.straw].id;
    out.layer[row] = work.names[own.straw].layer;
    out.hit[row] = own.hit;
    out.on_track[row] = own.is_on_track ? 1 : 0;
    out.side[row] = static_cast<std::int8_t>(own.side < 0.0F ? -1 : 1);
    out.residual[row] = if_fired(own.side * own.radius - own.distance);
    out.sigma[row] = if_fired(sqrt(own.variance));
    out.radius[row] = if_fired(own.radius);
    out.distance[row] = own.distance + 0.0F;
    out.along[row] = own.along + 0.0F;
    out.angle[row] = own.angle + 0.0F;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int track) const {
    const HitSpan span = work.spans[track];
    const Crossing* own = work.pool + kCrossingsPerHit * static_cast<std::int64_t>(span.first);
    team.compact(
        kCrossingsPerHit * span.count, [&](int i) { return own[i].straw >= 0; },
        [&](int i, int place) { write(own[i], work.of_tracks.starts[track] + place); });
  }
};

struct OffsetResiduals {
  static constexpr const char* kName = "Residuals";
  struct Shared {};
  Residuals work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    const int first = tile * compute::kPrefixTile;
    team.for_each(min(compute::kPrefixTile, work.n_events + 1 - first),
                  [&](int i) { work.event_offsets[first + i] = work.of_tracks.starts[work.track_offsets[first + i]]; });
  }
};

inline void write_residuals(compute::Queue& queue, const Residuals& work) {
  launch_teams(queue, CountResiduals{work}, work.of_tracks.used, work.of_tracks.count);
  prefix_sums(queue, work.of_tracks);
  launch_teams(queue, WriteResiduals{work}, work.of_tracks.used, work.of_tracks.count);
  launch_teams(queue, OffsetResiduals{work}, work.n_events / compute::kPrefixTile + 1);
}

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
