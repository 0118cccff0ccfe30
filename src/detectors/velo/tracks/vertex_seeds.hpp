#pragma once

// The peaks in the density of tracks along the beam line, from which the fit of vertices starts.

#include "detectors/velo/tracks/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// The histogram of z reaches from the gas target's far end to beyond the collisions.
inline constexpr float kLowestZMm = -552.0F;
inline constexpr float kBinMm = 0.25F;
inline constexpr int kBins = 3584;

/// Tracks are sorted into slabs of 4 mm, so that a vertex looks only at those near it.
inline constexpr int kBinsPerSlab = 16;
inline constexpr int kSlabs = kBins / kBinsPerSlab;

/// A track helps to find vertices if it passes the beam line with a lower chi2, and has a smaller error in z there.
inline constexpr float kMostBeamChi2 = 12.0F;
inline constexpr float kMostSigmaZMm = 3.5F;

/// It adds a bell to the histogram, which ends at so many of its errors. A little blur keeps it from falling between
/// two bins.
inline constexpr float kBellSigmas = 1.25F;
inline constexpr float kBlurMm = 0.1F;

/// The bell's height is one over the error and this, so that no single track outweighs several.
inline constexpr float kBellFloorMm = 0.3F;
inline constexpr float kLeastPeakPerMm = 1.25F;

/// Those tracks in the order of their slabs. `weight` is one over the variance in x or y.
struct BeamTracks {
  float *x, *y, *z, *tx, *ty, *weight, *backward;
  const int* slab_start;

  [[nodiscard]] HITWEAVE_FN static int slab_at(float at_z) {
    return truncate(clamp((at_z - kLowestZMm) * (1 / (kBinMm * kBinsPerSlab)), 0.0F, kSlabs - 1.0F));
  }
};

/// `slab_start` and `next` have kSlabs + 1 entries.
template <class Team>
HITWEAVE_FN BeamTracks tracks_near_beam(const Team& team, const Workspace& work, const Buffers& event, int first,
                                        int count, int* slab_start, int* next) {
  const States& states = work.states;
  int* const slab_of = event.links;
  team.for_each(kSlabs + 1, [&](int slab) { next[slab] = 0; });
  team.for_each(count, [&](int track) {
    const int at = first + track;
    const float variance = states.var_x[at] + square(work.beam.sigma);
    const bool is_near = (sum_of_squares(states.x[at], states.y[at]) < kMostBeamChi2 * variance) &
                         (variance < square(kMostSigmaZMm) * sum_of_squares(states.tx[at], states.ty[at])) &
                         (states.z[at] > kLowestZMm) & (states.z[at] < kLowestZMm + kBins * kBinMm);
    slab_of[track] = is_near ? BeamTracks::slab_at(states.z[at]) : kSlabs;
    atomic_add(next[slab_of[track]], 1);
  });
  team.scan(
      kSlabs + 1, [&](int slab) { return next[slab]; },
      [&](int slab, int start) { slab_start[slab] = next[slab] = start; });

  // The search has no more use for these buffers.
  const Ends& spare = event.ends;
  const BeamTracks near{spare.x, spare.y, spare.z, spare.tx, spare.ty, spare.lever, reinterpret_cast<float*>(spare.progress), slab_start};
  team.deal(
      count, next, [&](int track) { return slab_of[track]; },
      [&](int track, int slot) {
        const int at = first + track;
        near.x[slot] = states.x[at];
        near.y[slot] = states.y[at];
        near.z[slot] = states.z[at];
        near.tx[slot] = states.tx[at];
        near.ty[slot] = states.ty[at];
        near.weight[slot] = 1 / states.var_x[at];
        near.backward[slot] = states.backward[at];
      });
  return near;
}

struct Histogram {
  /// It counts in integers, so that the order of the tracks does not matter.
  static constexpr float kCountsPerMm = 1024;

  int counts[1 + kBins + kWidestLanes + 1];  // with an empty bin at either end
  int peaks[kMostVertices + kWidestLanes];

  template <class Team>
  HITWEAVE_FN void fill(const Team& team, const BeamTracks& tracks, float beam_sigma) {
    team.for_lanes(kBins + 2, [&](Ints items, Mask /*live*/) { store(counts + first_lane(items), Ints(0)); });
    team.for_each(tracks.slab_start[kSlabs], [&](int track) {
      const float centre = (tracks.z[track] - kLowestZMm) * (1 / kBinMm);
      const float var_z =
          (1 / tracks.weight[track] + square(beam_sigma)) / sum_of_squares(tracks.tx[track], tracks.ty[track]);
      const float sigma = sqrt(var_z + square(kBlurMm));
      const float half_width = sigma * (kBellSigmas / kBinMm);
      const float per_bin = 1 / half_width;
      const float height = kCountsPerMm / (sigma + kBellFloorMm);
      const int end = min(truncate(centre + half_width) + 1, kBins);
      for (int bin = max(truncate(centre - half_width), 0); bin < end; bin += kLanes) {
        const Floats off = (to_float(count_from(bin)) - centre) * per_bin;
        const Floats bell = square(max(less_product(1.0F, off, off), Floats(0.0F))) * height;
        add_to_each(counts + 1 + bin, select(count_from(bin) < end, truncate(bell), Ints(0)));
      }
    });
  }

  /// Writes up to kMostVertices seeds in the order of z, and returns how many peaks there are.
  template <class Team>
  HITWEAVE_FN int find_peaks(const Team& team, Vertex* seeds) {
    const int count = team.pack(kBins, kMostVertices, [&](Ints items, auto keep) {
      const int* at = counts + 1 + first_lane(items);
      const Ints own = load(at);
      keep(own > truncate(kLeastPeakPerMm * kCountsPerMm) && own > load(at - 1) && own >= load(at + 1))(peaks, items);
    });
    team.for_each(min(count, kMostVertices), [&](int i) {
      // The top of the parabola through three bins.
      const int* at = counts + 1 + peaks[i];
      const float shift = 0.5F * to_float(at[1] - at[-1]) / to_float(2 * at[0] - at[1] - at[-1]);
      seeds[i] = {};
      seeds[i].z = fused(to_float(peaks[i]) + shift, kBinMm, kLowestZMm);
      seeds[i].tracks = to_float(at[0]) / kCountsPerMm;
    });
    return count;
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
