#pragma once

// Fits all vertices of an event together. Each track is shared among neighbouring vertices by its likelihood, as in
// the multi-vertex fit of Frühwirth and Waltenberger (CHEP 2004).

#include "detectors/velo/tracks/vertex_seeds.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// A vertex looks at the slabs within this distance.
inline constexpr float kReachMm = 4.0F;

/// The likelihood of a track to belong to no vertex, where that of a perfect one is 1.
inline constexpr float kStrayLikelihood = 0.05F;

/// Close to exp(-chi2 / 2), but with the longer tail that scattering has.
HITWEAVE_FN Floats likelihood_of(Floats chi2) {
  return 1.0F / square(square(square(fused(min(chi2, Floats(1e3F)), 1.0F / 16, 1.0F))));
}

class VertexFit {
 public:
  /// One step of the fit, from the `count` vertices `old` to `fitted`. Seeds do not know their x and y yet.
  template <class Team>
  HITWEAVE_FN void step(const Team& team, const SortedTracks& tracks, float beam_sigma, const Vertex* old, int count,
                        bool are_seeds, Vertex* fitted) {
    for (int first = 0; first < count; first += kAtOnce) {
      const int some = min(kAtOnce, count - first);
      team.for_lanes(some * kStripes, [&](Ints items, Mask /*live*/) {
        const int which = first_lane(items) / kStripes;
        const int stripe = first_lane(items) % kStripes;
        Floats sums[kSums];
        add_up(tracks, old, count, first + which, stripe, are_seeds ? square(beam_sigma) : 0.0F, sums);
        HITWEAVE_UNROLLED
        for (int i = 0; i < kSums; ++i) store(stripes_[which * kSums + i] + stripe, sums[i]);
      });
      team.for_each(some * kSums, [&](int i) { sums_[i] = sum_of_stripes(stripes_[i]); });
      team.for_each(some, [&](int i) { fitted[first + i] = solved(old[first + i], sums_ + i * kSums, beam_sigma); });
    }
  }

 private:
  /// Over the tracks. The first seven are weighted with the share over the variance; r is the residual and t the slope.
  enum Sum : std::uint8_t { kOne, kTx, kTy, kTt, kRx, kRy, kTr, kShare, kBackward, kChi2, kSums };
  static constexpr int kAtOnce = 8;

  HITWEAVE_FN static void add_up(const SortedTracks& tracks, const Vertex* vertices, int count, int index, int stripe,
                                 float doubt, Floats* sums) {
    const Vertex& own = vertices[index];
    HITWEAVE_UNROLLED
    for (int i = 0; i < kSums; ++i) sums[i] = 0.0F;
    const int end = tracks.slab_start[SortedTracks::slab_at(own.z + kReachMm) + 1];
    for (int at = tracks.slab_start[SortedTracks::slab_at(own.z - kReachMm)] + stripe; at < end; at += kStripes) {
      const Mask live = count_from(at) < end;
      const auto of = [&](const float* column) { return select(live, load(column + at), Floats(0.0F)); };
      const Floats x = of(tracks.x);
      const Floats y = of(tracks.y);
      const Floats z = of(tracks.z);
      const Floats tx = of(tracks.tx);
      const Floats ty = of(tracks.ty);
      const Floats inverse_variance = of(tracks.weight);
      const auto residual_x = [&](const Vertex& vertex) { return fused(tx, vertex.z - z, x) - vertex.x; };
      const auto residual_y = [&](const Vertex& vertex) { return fused(ty, vertex.z - z, y) - vertex.y; };
      const Floats tolerance = doubt > 0 ? inverse_variance / fused(inverse_variance, doubt, 1.0F) : inverse_variance;
      const auto likelihood_for = [&](const Vertex& vertex) {
        return likelihood_of(sum_of_squares(residual_x(vertex), residual_y(vertex)) * tolerance);
      };
      // A larger vertex is likelier to be a track's origin.
      Floats rivals = kStrayLikelihood;
      for (int other = max(index - 1, 0); other < min(index + 2, count); ++other) {
        if (other == index || abs(vertices[other].z - own.z) > 3 * kReachMm) continue;
        add_product(rivals, likelihood_for(vertices[other]), (vertices[other].tracks + 1) / (own.tracks + 1));
      }
      const Floats likelihood = likelihood_for(own);
      const Floats share = select(live, likelihood / (likelihood + rivals), Floats(0.0F));
      const Floats weight = share * inverse_variance;
      const Floats rx = residual_x(own);
      const Floats ry = residual_y(own);
      sums[kOne] += weight;
      add_product(sums[kTx], weight, tx);
      add_product(sums[kTy], weight, ty);
      add_product(sums[kTt], weight, sum_of_squares(tx, ty));
      add_product(sums[kRx], weight, rx);
      add_product(sums[kRy], weight, ry);
      add_product(sums[kTr], weight, fused(tx, rx, ty * ry));
      sums[kShare] += share;
      add_product(sums[kBackward], share, of(tracks.backward));
      add_product(sums[kChi2], weight, sum_of_squares(rx, ry));
    }
  }

  /// Least squares for the shift of a vertex, with the beam line as one more measurement of x and y.
  HITWEAVE_FN static Vertex solved(const Vertex& old, const float* sums, float beam_sigma) {
    constexpr float kLeastInformation = 1e-3F;  // per mm^2, for a seed without tracks
    const float of_beam = 1 / square(beam_sigma);
    const float var_xy = 1 / (sums[kOne] + of_beam);
    const float to_x = (sums[kRx] - of_beam * old.x) * var_xy;
    const float to_y = (sums[kRy] - of_beam * old.y) * var_xy;
    const float x_per_z = sums[kTx] * var_xy;
    const float y_per_z = sums[kTy] * var_xy;
    const float var_z = 1 / max(sums[kTt] - sums[kTx] * x_per_z - sums[kTy] * y_per_z, kLeastInformation);
    const float dz = (sums[kTx] * to_x + sums[kTy] * to_y - sums[kTr]) * var_z;
    return {old.x + to_x + x_per_z * dz,
            old.y + to_y + y_per_z * dz,
            old.z + dz,
            var_xy + square(x_per_z) * var_z,
            var_xy + square(y_per_z) * var_z,
            var_z,
            sums[kShare],
            sums[kBackward],
            sums[kChi2]};
  }

  // The odd length spreads a GPU's threads over its memory banks.
  float stripes_[kAtOnce * kSums][kStripes + 1];
  float sums_[kAtOnce * kSums];
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
