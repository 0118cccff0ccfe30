#pragma once

// The peaks in the density of tracks along the beam line, from which the fit of vertices starts.

#include "detectors/velo/tracks/buffers.hpp"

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

struct SortedTracks : BeamTracks {
  const int* slab_start;

  [[nodiscard]] HITWEAVE_FN static int slab_at(float at_z) {
    return truncate(clamp((at_z - kLowestZMm) * (1 / (kBinMm * kBinsPerSlab)), 0.0F, kSlabs - 1.0F));
  }
};

/// `slab_start` and `next` have kSlabs + 1 entries.
template <class Team>
HITWEAVE_FN SortedTracks tracks_near_beam(const Team& team, const Workspace& work, const Buffers& event, int count,
                                          int* slab_start, int* next) {
  const States& states = event.states;
  int* const slab_of = event.links;
  team.for_each(kSlabs + 1, [&](int slab) { next[slab] = 0; });
  team.for_each(count, [&](int track) {
    const float variance = states.var_x[track] + square(work.beam.sigma);
    const bool is_near = (sum_of_squares(states.x[track], states.y[track]) < kMostBeamChi2 * variance) &&
                         (variance < square(kMostSigmaZMm) * sum_of_squares(states.tx[track], states.ty[track])) &&
                         (states.z[track] > kLowestZMm) && (states.z[track] < kLowestZMm + kBins * kBinMm);
    slab_of[track] = is_near ? SortedTracks::slab_at(states.z[track]) : kSlabs;
    atomic_add(next[slab_of[track]], 1);
  });
  team.scan(
      kSlabs + 1, [&](int slab) { return next[slab]; },
      [&](int slab, int start) { slab_start[slab] = next[slab] = start; });

  const SortedTracks near{event.near_beam, slab_start};
  team.deal(
      count, next, [&](int track) { return slab_of[track]; },
      [&](int track, int slot) {
        near.x[slot] = states.x[track];
        near.y[slot] = states.y[track];
        near.z[slot] = states.z[track];
        near.tx[slot] = states.tx[track];
        near.ty[slot] = states.ty[track];
        near.weight[slot] = 1 / states.var_x[track];
        near.backward[slot] = states.backward[track];
      });
  return near;
}

struct Histogram {
  /// It counts in integers, so that the order of the tracks does not matter.
  static constexpr float kCountsPerMm = 1024;

  int counts[1 + kBins + kWidestLanes + 1];  // with an empty bin at either end
  int peaks[kMostVertices];
  std::uint16_t peaks_of_run[kBins / 16];  // a bit for each bin

  template <class Team>
  HITWEAVE_FN void fill(const Team& team, const SortedTracks& tracks, float beam_sigma) {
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

  /// Writes up to `room` seeds in the order of z, and returns how many peaks there are.
  template <class Team>
  HITWEAVE_FN int find_peaks(const Team& team, int room, Vertex* seeds) {
    // An item looks at a run of bins, as a GPU's team would otherwise agree on its places after every few.
    constexpr int kRun = 16;
    static_assert(kBins % kRun == 0 && kRun % kLanes == 0);
    const auto peaks_in = [&](int run) {
      std::uint32_t found = 0;
      for (int i = 0; i < kRun; i += kLanes) {
        const int* at = counts + 1 + run * kRun + i;
        const Ints own = load(at);
        const Mask is_high = own > truncate(kLeastPeakPerMm * kCountsPerMm);
        if (kLanes > 1 || any(is_high)) found |= lane_bits(is_high && own > load(at - 1) && own >= load(at + 1)) << i;
      }
      return found;
    };
    team.for_each(kBins / kRun, [&](int run) { peaks_of_run[run] = static_cast<std::uint16_t>(peaks_in(run)); });
    const int count = team.scan(
        kBins / kRun, [&](int run) { return count_bits(peaks_of_run[run]); },
        [&](int run, int place) {
          for (std::uint32_t left = peaks_of_run[run]; left != 0 && place < kMostVertices; left &= left - 1)
            peaks[place++] = run * kRun + lowest_bit(left);
        });
    team.for_each(min(count, room), [&](int i) {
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
