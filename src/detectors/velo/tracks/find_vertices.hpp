#pragma once

// From an event's fitted tracks to its primary vertices.

#include "detectors/velo/tracks/vertex_fit.hpp"
#include "hitweave/status.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kFitSteps = 3;

/// The sum of shares that a seed needs after the first step, and that a vertex needs after the others.
inline constexpr float kLeastSeedTracks = 2.0F;
inline constexpr float kLeastTracks = 2.1F;

/// A vertex lies within so many widths of the beam, and so many errors in z from a larger one.
inline constexpr float kMostBeamSigmas = 5.0F;
inline constexpr float kLeastSigmasApart = 5.0F;

/// The tails of a vertex of n tracks imitate a neighbour of this times sqrt(n) tracks, out to about this distance.
inline constexpr float kTailTracks = 0.9F;
inline constexpr float kTailMm = 2.0F;

/// A beauty or charm hadron decays within some mm, and to forward tracks. A vertex without a backward track needs
/// so many more tracks near a larger one.
inline constexpr float kDecayTracks = 3.9F;
inline constexpr float kDecayMm = 5.0F;
inline constexpr float kOneBackwardTrack = 0.8F;

struct FindVertices {
  static constexpr const char* kName = "FindVertices";
  static constexpr int kThreads = 128;
  struct Shared {
    union {
      Histogram histogram;
      VertexFit fit;
    };
    int slab_start[kSlabs + 1], slab_next[kSlabs + 1];
  };
  Workspace work;

  [[nodiscard]] HITWEAVE_FN bool is_kept(const Vertex* vertices, int count, int index, bool was_seed) const {
    const Vertex& own = vertices[index];
    if (was_seed) return own.tracks >= kLeastSeedTracks;
    bool is_sound =
        own.tracks >= kLeastTracks && sum_of_squares(own.x, own.y) < square(kMostBeamSigmas * work.beam.sigma);
    for (int i = max(index - 1, 0); i < min(index + 2, count); ++i) {
      const Vertex& other = vertices[i];
      if (other.tracks < own.tracks || (other.tracks == own.tracks && i >= index)) continue;
      const float squared_gap = square(own.z - other.z);
      const float of_tails = kTailTracks * sqrt(other.tracks) / (1 + squared_gap / square(kTailMm));
      const float of_decay =
          own.backward_tracks < kOneBackwardTrack ? kDecayTracks / (1 + squared_gap / square(kDecayMm)) : 0;
      is_sound = is_sound && own.tracks >= kLeastTracks + of_tails + of_decay &&
                 squared_gap >= square(kLeastSigmasApart) * (own.var_z + other.var_z);
    }
    return is_sound;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Buffers event = buffers_of(work, index);
    const int n_tracks = work.events.n_tracks[index];
    const SortedTracks tracks = tracks_near_beam(team, work, event, n_tracks, shared.slab_start, shared.slab_next);
    Vertex* const vertices = event.vertices;
    Vertex* const fitted = event.fitted_vertices;
    shared.histogram.fill(team, tracks, work.beam.sigma);
    const int peaks = shared.histogram.find_peaks(team, min(n_tracks, kMostVertices), vertices);
    int count = min(peaks, min(n_tracks, kMostVertices));
    for (int step = 0; step < kFitSteps; ++step) {
      const int before = count;
      shared.fit.step(team, tracks, work.beam.sigma, vertices, before, step == 0, fitted);
      count = team.compact(
          before, [&](int i) { return is_kept(fitted, before, i, step == 0); },
          [&](int i, int place) { vertices[place] = fitted[i]; });
    }
    count = min(count, n_tracks / 2);
    team.once([&] {
      work.events.n_vertices[index] = count;
      if (peaks > kMostVertices) work.events.status[index] |= status::kTooComplex;
    });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
