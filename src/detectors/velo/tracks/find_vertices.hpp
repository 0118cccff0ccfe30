#pragma once

// From an event's fitted tracks to its primary vertices, and each track's distance from the likeliest.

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
    Vertex vertices[kMostVertices], fitted[kMostVertices];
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

  /// A track's vertex is the one to which it has the lowest chi2. If there is none, the beam line stands in.
  HITWEAVE_FN void attach_tracks(const Vertex* vertices, int count, int row, Mask live) const {
    const States& states = work.states;
    const auto of = [&](const float* column) { return select(live, load(column + row), Floats(1.0F)); };
    const Floats x = of(states.x);
    const Floats y = of(states.y);
    const Floats z = of(states.z);
    const Floats tx = of(states.tx);
    const Floats ty = of(states.ty);
    const Floats var_x = of(states.var_x);
    const Floats twice_cov = 2.0F * of(states.cov_x_tx);
    const Floats var_tx = of(states.var_tx);
    const Floats squared_slope = sum_of_squares(tx, ty);
    Ints best = -1;
    Floats best_x = x;
    Floats best_y = y;
    Floats best_chi2 = sum_of_squares(x, y) / (var_x + square(work.beam.sigma));
    for (int i = 0; i < count; ++i) {
      const Vertex& vertex = vertices[i];
      const Floats step = vertex.z - z;
      const Floats dx = fused(tx, step, x) - vertex.x;
      const Floats dy = fused(ty, step, y) - vertex.y;
      const Floats of_track = max(fused(step, fused(step, var_tx, twice_cov), var_x), Floats(0.0F));
      const Floats chi2 = sum_of_squares(dx, dy) / (of_track + fused(squared_slope, vertex.var_z, vertex.var_x));
      const Mask is_better = i == 0 || chi2 < best_chi2;
      best = select(is_better, Ints(i), best);
      best_x = select(is_better, dx, best_x);
      best_y = select(is_better, dy, best_y);
      best_chi2 = select(is_better, chi2, best_chi2);
    }
    // The miss in the plane of the vertex, less its part along the track.
    const Floats along = fused(best_x, tx, best_y * ty);
    const Floats squared_ip = sum_of_squares(best_x, best_y) - square(along) / (1.0F + squared_slope);
    store_if(work.tracks.ip + row, live, sqrt(abs(squared_ip)));
    store_if(work.tracks.ip_chi2 + row, live, best_chi2);
    for_each_lane(live,
                  [&](int lane) { work.tracks.vertex[row + lane] = static_cast<std::int16_t>(lane_of(best, lane)); });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Buffers event = buffers_of(work, index);
    const int n_tracks = work.events.n_tracks[index];
    const int first = work.track_rows.starts[index];
    const BeamTracks tracks = tracks_near_beam(team, work, event, first, n_tracks, shared.slab_start, shared.slab_next);
    shared.histogram.fill(team, tracks, work.beam.sigma);
    const int peaks = shared.histogram.find_peaks(team, shared.vertices);
    int count = min(peaks, kMostVertices);
    for (int step = 0; step < kFitSteps; ++step) {
      const int before = count;
      shared.fit.step(team, tracks, work.beam.sigma, shared.vertices, before, step == 0, shared.fitted);
      count = team.compact(
          before, [&](int i) { return is_kept(shared.fitted, before, i, step == 0); },
          [&](int i, int place) { shared.vertices[place] = shared.fitted[i]; });
    }
    count = min(count, n_tracks / 2);
    team.for_each(count, [&](int i) { event.vertices[i] = shared.vertices[i]; });
    team.for_lanes(n_tracks, [&](Ints items, Mask live) {
      attach_tracks(shared.vertices, count, first + first_lane(items), live);
    });
    team.once([&] {
      work.events.n_vertices[index] = count;
      if (peaks > kMostVertices) work.events.status[index] |= status::kTooComplex;
    });
  }
};

struct WriteVertices {
  static constexpr const char* kName = "WriteVertices";
  static constexpr int kThreads = 8;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Vertex* vertices = buffers_of(work, index).vertices;
    const VertexColumns& out = work.vertices;
    const Beam& beam = work.beam;
    team.for_each(work.events.n_vertices[index], [&](int i) {
      const Vertex& own = vertices[i];
      const int row = work.vertex_rows.starts[index] + i;
      out.x[row] = own.x + fused(own.z, beam.tx, beam.x);
      out.y[row] = own.y + fused(own.z, beam.ty, beam.y);
      out.z[row] = own.z;
      out.x_error[row] = sqrt(own.var_x);
      out.y_error[row] = sqrt(own.var_y);
      out.z_error[row] = sqrt(own.var_z);
      out.chi2[row] = own.chi2;
      out.n_tracks[row] = static_cast<std::int16_t>(truncate(own.tracks + 0.5F));
    });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
