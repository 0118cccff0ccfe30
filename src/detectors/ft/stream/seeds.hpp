#pragma once

#include <cstdint>

#include "detectors/ft/kernels/line_zox.hpp"
#include "detectors/ft/stream/doublets.hpp"
#include "detectors/straws/kernels/known_times.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Pairs a pivot's doublets with those of later double layers. Two doublets give a slope, and with that each gives a
/// t0. The pair that agrees best becomes its seed.
struct PairDoublets {
  static constexpr const char* kName = "PairDoublets";
  Workspace work;
  int pass;

  static constexpr float kMostCost = 12;  // a chi2

  /// How far a line's slope is from that of a track from the target, in units of the usual difference.
  HITWEAVE_FN static float strangeness(int station, float turn) {
    constexpr float kUsualInFt12 = 0.08F;  // the solenoid turns slow tracks
    constexpr float kUsualInFt56 = 0.4F;   // and the dipole all
    return abs(turn) * (station == kFt12 ? 1 / kUsualInFt12 : 1 / kUsualInFt56);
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
    constexpr float kMostStrangeness = 4;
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

    const Pass& rules = work.timing->passes[pass];
    const float pointing = u / (model.stations[station].z + dz[layer]);

    float least = kMostCost;
    Doublet ends[2]{};
    Doublet::Start start{};
    int end_layer = 0;
    const auto slope_of = [](const Doublet& own, const Doublet& far, float per_length) {
      return (far.u - own.u + 0.5F * (far.across - own.across)) * per_length;
    };
    // The furthest partners come first, as they cost least, and nearer ones need not be tried after a good one.
    for (int far_layer = kViewLayers - 2; far_layer > layer; far_layer -= 2) {
      const float nearness = kCostOfNearness * to_float(kDoubleLayers - 1 - far_layer / 2);
      if ((rules.partners[layer / 2] >> (far_layer / 2) & 1) == 0 || !(dz[far_layer] > dz[layer + 1]) ||
          least <= nearness)
        continue;
      const float length = dz[far_layer] - dz[layer];
      const float per_length = 1.0F / length;
      const auto consider = [&](const Doublet& own, const Doublet& far) {
        const float tx = slope_of(own, far, per_length);
        const float place_cost =
            nearness + kCostOfStrangeness * min(strangeness(station, tx - pointing), kMostStrangeness);
        if (!(place_cost < least && abs(tx) < model.cuts.max_slope)) return;
        const float cosine = 1.0F / sqrt(fused(tx, tx, 1.0F));
        const Doublet::Start a = own.start(work.timing->doublets, tx * gap, cosine);
        const Doublet::Start b = far.start(work.timing->doublets, tx * gap, cosine);
        const float per_variance = 1.0F / (a.variance + b.variance);
        const float cost = fused(square(a.t0 - b.t0), per_variance, place_cost);
        if (!(cost < least)) return;
        least = cost;
        ends[0] = own;
        ends[1] = far;
        end_layer = far_layer;
        start = {fused(b.t0 - a.t0, a.variance * per_variance, a.t0), a.variance * b.variance * per_variance};
      };
      doublets_near(
          window, slot - layer + far_layer, fused(pointing, length, u), rules.widest_turn * length,
          [&](const Doublet& far) { for_each_of(mates, u, 0.0F, [&](const Doublet& own) { consider(own, far); }); });
    }
    if (end_layer == 0) return;

    const float per_length = 1.0F / (dz[end_layer] - dz[layer]);
    const float rough = slope_of(ends[0], ends[1], per_length);
    const float secant = sqrt(fused(rough, rough, 1.0F));
    const float t0 = sharpened(pivot, start);
    const float from = ends[0].passing(model, t0, rough * gap, secant).u;
    const float tx = (ends[1].passing(model, t0, rough * gap, secant).u - from) * per_length;
    const float x = from - tx * (dz[layer] + 0.5F * gap);
    Line& line = work.lines[atomic_add(work.counts->pass[pass].seeds, 1)];
    line.pivot = pivot;
    line.guess = {x, 0.0F, tx, 0.0F, likely_qop(model, station, x, tx)};
    line.t0 = t0;
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
