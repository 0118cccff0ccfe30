#pragma once

#include <cstdint>

#include "detectors/panda/workspace.hpp"
#include "detectors/straws/kernels/time_order.hpp"
#include "hitweave/kernel/kernel.hpp"
#include "hitweave/status.hpp"

namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE {

/// What the kernels after the trackers need of the workspace.
struct Results {
  CollisionTracks* tracks;
  CollisionColumns collisions;
  EventColumns events;

  HITWEAVE_FN void write(int row, const CollisionTracks& own, double t0, float sigma_t0, int candidates) const {
    tracks[row] = own;
    if (collisions.t0 == nullptr) return;
    collisions.t0[row] = t0;
    collisions.sigma_t0[row] = sigma_t0;
    collisions.n_ft_tracks[row] = own.n_ft;
    collisions.n_stt_tracks[row] = own.n_stt;
    collisions.n_t0_candidates[row] = candidates;
    collisions.first_ft_track[row] = own.n_ft > 0 ? own.first_ft - own.ft_base : -1;
    collisions.first_stt_track[row] = own.n_stt > 0 ? own.first_stt - own.stt_base : -1;
  }
};

struct WriteCollisions {
  static constexpr const char* kName = "Collisions";
  Results results;
  straws::Marks gathered;
  const straws::Placement *of_collisions, *of_ft, *of_stt;
  std::int64_t *collision_of_ft, *collision_of_stt;

  HITWEAVE_FN void operator()(int own) const {
    const int row = of_collisions[own].row;
    if (row < 0) return;
    const straws::Mark* marks = gathered.in_time;
    CollisionTracks tracks{};
    for (int rank = own + 1; rank < *gathered.count && marks[rank].witness != straws::Witness::collision; ++rank) {
      if (marks[rank].witness == straws::Witness::ft) {
        tracks.first_ft = of_ft[rank].row - tracks.n_ft++;
        collision_of_ft[of_ft[rank].row] = row;
      } else {
        tracks.first_stt = of_stt[rank].row - tracks.n_stt++;
        collision_of_stt[of_stt[rank].row] = row;
      }
    }
    results.write(row, tracks, straws::ns_of(marks[own].t0), marks[own].sigma_t0, marks[own].item);
  }
};

struct CountStream {
  static constexpr const char* kName = "Collisions";
  struct Shared {};
  EventColumns events;
  straws::CountColumns ft, stt;
  const CandidateCounts* candidates;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.once([&] {
      *events.status = *ft.status | *stt.status | (candidates->set_aside > 0 ? status::kBadHits : 0);
      *events.n_hits = *ft.n_hits + *stt.n_hits + candidates->all;
      *events.n_t0_candidates = candidates->all;
      *events.n_t0_set_aside = candidates->set_aside;
    });
  }
};

/// For a table that has the rows of another.
struct CopyCounts {
  static constexpr const char* kName = "Collisions";
  static constexpr int kThreads = 256;
  struct Shared {};
  const std::uint32_t* from;
  std::uint32_t* offsets;
  int* count;
  int n_events;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.for_each(n_events + 1, [&](int event) { offsets[event] = from[event]; });
    team.once([&] { *count = static_cast<int>(from[n_events]); });
  }
};

/// An event is one collision.
struct WriteEvents {
  static constexpr const char* kName = "Collisions";
  struct Shared {};
  Results results;
  straws::TrackRows rows;
  straws::EventColumns ft;
  straws::CountColumns stt;
  const int* ft_starts;
  const std::uint32_t *stt_starts, *hit_offsets;
  int n_events;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    const int first = tile * compute::kTileRows;
    team.for_each(min(compute::kTileRows, n_events - first), [&](int i) {
      const int event = first + i;
      const int first_ft = ft_starts[event];
      const auto first_stt = static_cast<int>(stt_starts[event]);
      const auto n_stt = static_cast<int>(stt_starts[event + 1]) - first_stt;
      results.write(event, {first_ft, ft_starts[event + 1] - first_ft, first_stt, n_stt, first_ft, first_stt}, 0, 0.0F,
                    0);
      results.events.status[event] = ft.status[event] | stt.status[event];
      results.events.n_hits[event] = static_cast<int>(hit_offsets[event + 1] - hit_offsets[event]);
      rows.event_tracks[event] = 1;
      rows.track_offsets[event + 1] = event + 1;
      if (event > 0) return;
      rows.track_offsets[0] = 0;
      *rows.tracks.total = n_events;
    });
  }
};

}  // namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE
