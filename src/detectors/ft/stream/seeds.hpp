#pragma once

#include <cstdint>

#include "detectors/ft/kernels/line_zox.hpp"
#include "detectors/ft/stream/doublets.hpp"
#include "detectors/straws/kernels/known_times.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Pairs a pivot's doublets with those of later double layers. Two doublets give a slope, and with that each gives a
/// t0. The pairs that agree best become seeds.
struct PairDoublets {
  static constexpr const char* kName = "PairDoublets";
  Workspace work;
  int pass;

  struct Seed {
    float cost, x, tx, t0;
  };

  static constexpr float kMostCost = 12;  // a chi2

  /// How far a line's slope is from that of a track from the target, in what a typical track's is.
  HITWEAVE_FN static float strangeness(const Model& model, int station, float x, float tx) {
    constexpr float kUsualInFt12 = 0.08F;  // the solenoid turns slow tracks
    constexpr float kUsualInFt56 = 0.4F;   // and the dipole all
    return abs(tx - x / model.stations[station].z) * (station == kFt12 ? 1 / kUsualInFt12 : 1 / kUsualInFt56);
  }

  /// A track that passes both wires of its doublets on one side tells its t0 poorly. A known collision then tells
  /// better.
  [[nodiscard]] HITWEAVE_FN float sharpened(Pivot pivot, Doublet::Start start) const {
    constexpr float kPoorNs = 2.5F;
    constexpr float kSigmas = 3;
    if (pass == 0 || work.known.count == nullptr || start.variance < square(kPoorNs)) return start.t0;
    const float reach = kSigmas * sqrt(start.variance);
    const float known = straws::KnownTimes(work, work.known, pivot.bunch, pivot.row).nearest(start.t0, reach);
    return abs(known - start.t0) < reach ? known : start.t0;
  }

  HITWEAVE_FN void operator()(int item) const {
    constexpr float kCostOfStrangeness = 1.5F;
    constexpr float kCostOfNearness = 1;  // for each double layer before the last
    const Model& model = *work.model;
    const Pivot pivot = work.pivots[item];
    const Window window(work, pivot);
    const int slot = work.layer_of_straw[work.slot[pivot.row]];
    const int station = slot / kStationLayers;
    const int layer = slot % kViewLayers;
    const float* dz = model.views[2 * station + kAxial].dz;
    const float gap = dz[layer + 1] - dz[layer];
    const Doublets mates = work.doublets[pivot.row];
    const float u = work.straws[work.slot[pivot.row]].u;

    Seed best[kSeedsPerPivot];
    for (Seed& seed : best) seed = {kMostCost, 0.0F, 0.0F, 0.0F};
    const auto consider = [&](const Doublet& own, const Doublet& far, int far_layer) {
      const float per_length = 1.0F / (dz[far_layer] - dz[layer]);
      const float tx = (far.u - own.u + 0.5F * (far.across - own.across)) * per_length;
      const float secant = sqrt(fused(tx, tx, 1.0F));
      const float cosine = 1.0F / secant;
      const Doublet::Start a = own.start(work.timing->doublets, tx * gap, cosine);
      const Doublet::Start b = far.start(work.timing->doublets, tx * gap, cosine);
      const float per_variance = 1.0F / (a.variance + b.variance);
      const float cost = square(a.t0 - b.t0) * per_variance +
                         kCostOfStrangeness * min(strangeness(model, station, own.u - tx * dz[layer], tx), 4.0F) +
                         kCostOfNearness * to_float(kDoubleLayers - 1 - far_layer / 2);
      if (!(cost < best[kSeedsPerPivot - 1].cost)) return;
      const float t0 = sharpened(
          pivot, {fused(b.t0 - a.t0, a.variance * per_variance, a.t0), a.variance * b.variance * per_variance});
      const float from = own.passing(model, t0, tx * gap, secant).u;
      const float slope = (far.passing(model, t0, tx * gap, secant).u - from) * per_length;
      Seed seed{cost, from - slope * (dz[layer] + 0.5F * gap), slope, t0};
      HITWEAVE_UNROLLED
      for (Seed& kept : best) {
        const Seed other = kept;
        kept = seed.cost < other.cost ? seed : other;
        seed = seed.cost < other.cost ? other : seed;
      }
    };
    for (std::uint32_t left = work.timing->passes[pass].partners[layer / 2]; left != 0; left &= left - 1) {
      const int far_layer = 2 * lowest_bit(left);
      if (!(dz[far_layer] > dz[layer + 1])) continue;
      const float reach = model.cuts.max_slope * (dz[far_layer] - dz[layer]);
      doublets_near(window, slot - layer + far_layer, u, reach, [&](const Doublet& far) {
        for (int side = 0; side < 2; ++side) {
          if (mates.across[side] != 0.0F) consider({u, 0.0F, mates.across[side], mates.later[side]}, far, far_layer);
        }
      });
    }
    HITWEAVE_UNROLLED
    for (int choice = 0; choice < kSeedsPerPivot; ++choice) {
      const Seed& seed = best[choice];
      if (!(seed.cost < kMostCost)) return;
      Line& line = work.lines[atomic_add(work.counts->pass[pass].seeds, 1)];
      line.pivot = pivot;
      line.guess = {seed.x, 0.0F, seed.tx, 0.0F, LineZOX::likely_qop(model, station, seed.x, seed.tx)};
      line.t0 = seed.t0;
      line.choice = choice;
    }
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
