#pragma once

// Merging. Two ends that face each other are linked if each is the other's likeliest continuation. One rule serves
// gaps within a sector, sector boundaries, the central electrode and the turning points of loopers.

#include "detectors/tpc/kernels/grid.hpp"
#include "detectors/tpc/kernels/propagate.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN float squeezed(float tan_dip) { return tan_dip / (1 + abs(tan_dip)); }
HITWEAVE_FN int dip_bin(float squeezed_dip) {
  return truncate(clamp((squeezed_dip + 1) * (kDipBins / 2.0F), 0.0F, kDipBins - 1.0F));
}

/// Whether an end points steeply out of the first or the last rows, so that nothing can follow it.
HITWEAVE_FN bool leaves_chamber(const Model& model, const Helix<float>& helix, int row) {
  constexpr int kEdgeRows = 4;
  constexpr float kSteepCos = 0.5F;
  const float outward = (helix.x * helix.along_x + helix.y * helix.along_y) / model.row_x[row];
  return (row < kEdgeRows && outward < -kSteepCos) || (row >= model.n_rows - kEdgeRows && outward > kSteepCos);
}

HITWEAVE_FN void add_end(const Workspace& work, int end, const Helix<float>& helix) {
  const Ends& ends = work.ends;
  const int line = work.grid.line[ends.hit[end]];
  const int bucket = line / kLinesPerEvent * kBucketsPerEvent + sector_of(line) % kSectorsPerSide * kDipBins +
                     dip_bin(squeezed(helix.tan_dip));
  ends.helix[end] = helix;
  ends.at_hit[ends.hit[end]] = end;
  ends.bucket[end] = bucket;
  ends.slot[end] = leaves_chamber(work.model, helix, line % kMaxRows)
                       ? -1
                       : among_threads::atomic_add(ends.buckets.sizes[bucket], 1);
  ends.partner[end] = -1;
}

/// Lists the ends that are still open, and empties the buckets for the next pass.
struct BucketEnds {
  static constexpr const char* kName = "BucketEnds";
  Ends ends;

  HITWEAVE_FN void operator()(int end) const {
    if (ends.slot[end] < 0) return;
    const int place = ends.buckets.starts[ends.bucket[end]] + ends.slot[end];
    ends.x[place] = ends.helix[end].x;
    ends.y[place] = ends.helix[end].y;
    ends.z[place] = ends.helix[end].z;
    ends.end[place] = end;
    ends.proposal[end] = -1;
    if (ends.slot[end] == 0) ends.buckets.sizes[ends.bucket[end]] = 0;
  }
};

struct ProposeLinks {
  static constexpr const char* kName = "ProposeLinks";
  static constexpr float kNoLink = 1e9F;
  static constexpr float kMostOverlap = 4;   // cm by which two segments may pass each other
  static constexpr float kElectrodeGap = 8;  // cm of path without clusters, at the central electrode
  static constexpr int kLooperSectors = 7;
  static constexpr int kMostCandidates = 1 << 16;
  static constexpr int kThreads = 16;
  struct Shared {
    std::uint64_t best;  // the complement of a cost above that of a hit
  };
  Workspace work;
  float reach;
  bool seeks_return;  ///< of a looper, which is lost for several sectors while it runs along the rows

  /// -2 ln of the likelihood, less a constant. It favours near and well measured partners.
  [[nodiscard]] HITWEAVE_FN float cost_of(Helix<float> own, const Material<float>& gas, int end, int other_end) const {
    // Distortions and misalignment move the ends further than their fits know.
    constexpr float kOffsetFloor = 0.15F;     // cm
    constexpr float kZFloor = 0.2F;           // cm
    constexpr float kAngleFloor = 0.006F;     // radians
    constexpr float kSlowBelowRadius = 200;   // cm; tighter tracks have a floor in proportion to their curvature
    constexpr float kCurvatureFloor = 1e-4F;  // per cm
    constexpr float kCurvatureShare = 0.05F;
    constexpr float kLeastCos = 0.8F;      // between the two directions, which spares the rest of the work
    constexpr float kMirroredChi2 = 4;     // so that a plain match in z goes first
    constexpr float kVolumeScale = 1e20F;  // brings the product of five variances near 1
    constexpr float kMostCost = 38;        // ends that are known worse than this match anything

    const Helix<float> other = reversed(work.ends.helix[other_end]);
    const float mirrored = own.z + other.z;
    const bool leaves_for_side_c = own.tan_dip < 0;
    const auto [d, path] = approach(work.model, gas, other.x, other.y, own);
    if (path < -kMostOverlap || own.along_x * other.along_x + own.along_y * other.along_y < kLeastCos) return kNoLink;

    const float angle_floor = square(kAngleFloor) * (1 + square(own.curvature * kSlowBelowRadius));
    const float t = other.tan_dip - own.tan_dip;
    const float tt = own.dip.variance(kTanDip) + other.dip.variance(kTanDip) + angle_floor * (1 + square(own.tan_dip));
    const float zt = own.dip(kZ, kTanDip) + other.dip(kZ, kTanDip);
    const float zz = own.dip.variance(kZ) + other.dip.variance(kZ) + square(kZFloor) +
                     angle_floor * square(0.5F * path) - square(zt) / tt;
    if (!(tt > 0 && zz > 0)) return kNoLink;
    float z_chi2 = square(other.z - own.z - zt / tt * t) / zz;
    const auto is_side_a = [&](int which) { return sector_of(work.grid.line[work.ends.hit[which]]) < kSectorsPerSide; };
    // Both parts of a pile-up track end at the electrode, which seems to lie at opposite z.
    if (is_side_a(end) != is_side_a(other_end) && is_side_a(end) == leaves_for_side_c && path < kElectrodeGap)
      z_chi2 = min(z_chi2, kMirroredChi2 + square(mirrored) / (1 + square(own.tan_dip * path)));

    // The summed covariance of the bend, factored from the curvature up.
    const float k = other.curvature - own.curvature;
    const float kk = own.bend.variance(kCurvature) + other.bend.variance(kCurvature) + square(kCurvatureFloor) +
                     square(kCurvatureShare * own.curvature);
    const float ak = own.bend(kAngle, kCurvature) + other.bend(kAngle, kCurvature);
    const float dk = own.bend(kOffset, kCurvature) + other.bend(kOffset, kCurvature);
    const float a = own.along_x * other.along_y - own.along_y * other.along_x - ak / kk * k;
    const float aa = own.bend.variance(kAngle) + other.bend.variance(kAngle) + angle_floor - square(ak) / kk;
    if (!(kk > 0 && aa > 0)) return kNoLink;
    const float da = own.bend(kOffset, kAngle) + other.bend(kOffset, kAngle) - dk * ak / kk;
    const float dd = own.bend.variance(kOffset) + other.bend.variance(kOffset) + square(kOffsetFloor) +
                     angle_floor * square(0.5F * path) - square(dk) / kk - square(da) / aa;
    if (!(dd > 0)) return kNoLink;
    const float chi2 =
        square(k) / kk + square(a) / aa + square(d - dk / kk * k - da / aa * a) / dd + square(t) / tt + z_chi2;
    if (!(chi2 < work.model.merge_gate)) return kNoLink;
    const float cost = chi2 + math::logarithm(kVolumeScale * kk * aa * dd * tt * zz);
    return cost < kMostCost ? cost : kNoLink;
  }

  /// Whether a neighbouring sector is near enough, and not behind the end.
  [[nodiscard]] HITWEAVE_FN bool reaches(const Helix<float>& own, int sector) const {
    constexpr float kTanHalfSector = 0.17632698F;
    constexpr float kAngleLeeway = 0.1F;  // radians
    const float cos_axis = work.model.sector_cos[sector];
    const float sin_axis = work.model.sector_sin[sector];
    const auto outside = [&](float x, float y, float side) {
      return side * (y * cos_axis - x * sin_axis) - kTanHalfSector * (x * cos_axis + y * sin_axis);
    };
    const float side = copy_sign(1.0F, own.y * cos_axis - own.x * sin_axis);
    const float closing = -outside(own.along_x, own.along_y, side) + 0.5F * abs(own.curvature) * reach + kAngleLeeway;
    return outside(own.x, own.y, side) < kMostOverlap + reach * clamp(closing, 0.0F, 1.0F);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int place) const {
    // These windows only save calling `cost_of` for hopeless pairs. Each is some standard deviations wide, plus a
    // minimum.
    constexpr float kDipWindow = 0.06F;  // of the squeezed dip
    constexpr float kSigmas = 4;
    constexpr float kAngleLeeway = 0.025F;  // radians
    constexpr float kShareOfCurvature = 0.1F;
    constexpr float kTanDipLeeway = 0.03F;
    constexpr float kOffsetLeewayCm = 1.5F;
    constexpr float kZLeewayCm = 2;
    // An arc is longer than its chord by at most this share of the squared turn, and at half a turn by this share.
    constexpr float kExcessPerTurn = 0.2F;
    constexpr float kMostExcess = 0.6F;
    const Ends& ends = work.ends;
    const int end = ends.end[place];
    const Helix<float> own = ends.helix[end];
    const float outward = own.x * own.along_x + own.y * own.along_y;
    const int sense = own.x * own.along_y > own.y * own.along_x ? 1 : -1;
    if (seeks_return && (abs(own.curvature) * reach < 2 || outward < 0)) return;
    const Material<float> gas = material_for(work.model, own, 0);
    const float angle_window = 2 * (kSigmas * sqrt(abs(own.bend.variance(kAngle))) + kAngleLeeway);
    const float curvature_window =
        kSigmas * sqrt(abs(own.bend.variance(kCurvature))) + kShareOfCurvature * abs(own.curvature);
    const float dip_window = kSigmas * sqrt(abs(own.dip.variance(kTanDip))) + kTanDipLeeway;

    team.once([&] { shared.best = 0; });
    const int event_buckets = ends.bucket[end] - ends.bucket[end] % kBucketsPerEvent;
    for (int turn = seeks_return ? 0 : -1; turn <= (seeks_return ? kLooperSectors : 1); ++turn) {
      const int sector = (ends.bucket[end] / kDipBins + kSectorsPerSide + sense * turn) % kSectorsPerSide;
      if (!seeks_return && turn != 0 && !reaches(own, sector)) continue;
      const int* starts = ends.buckets.starts + event_buckets + sector * kDipBins;
      const int begin = starts[dip_bin(-squeezed(own.tan_dip) - kDipWindow)];
      const int stop = starts[dip_bin(-squeezed(own.tan_dip) + kDipWindow) + 1];
      if (stop - begin > kMostCandidates) {
        team.once([&] {
          among_threads::atomic_or(work.events.status[ends.bucket[end] / kBucketsPerEvent], status::kTooComplex);
        });
        continue;
      }
      team.for_lanes(stop - begin, [&](Ints items, Mask live) {
        const int i = begin + first_lane(items);
        const Floats dx = load(ends.x + i) - own.x;
        const Floats dy = load(ends.y + i) - own.y;
        const Floats chord2 = fused(dx, dx, dy * dy);
        const Floats ahead = dx * own.along_x + dy * own.along_y;
        const Mask is_ahead = live && chord2 < square(reach) && ahead > -kMostOverlap;
        if (!any(is_ahead)) return;
        const Floats left = dy * own.along_x - dx * own.along_y;
        const Floats chord = sqrt(chord2);
        const Floats z = load(ends.z + i);
        const Floats longer =
            abs(own.tan_dip) * min(chord2 * (kExcessPerTurn * square(own.curvature)), Floats(kMostExcess));
        const Mask on_circle = abs(2.0F * left - own.curvature * chord2) <
                               2 * kOffsetLeewayCm + chord * angle_window + chord2 * curvature_window;
        const Mask rises =
            abs(z - own.z - own.tan_dip * copy_sign(chord, ahead)) < kZLeewayCm + chord * (dip_window + longer);
        const Mask mirrors = chord < kElectrodeGap && abs(z + own.z) < kElectrodeGap;
        for_each_lane(is_ahead && on_circle && (rises || mirrors), [&](int lane) {
          const int other = ends.end[i + lane];
          if (other / 2 == end / 2) return;
          const float cost = cost_of(own, gas, end, other);
          if (cost < kNoLink) atomic_max(shared.best, ~(std::uint64_t{ordered_bits(cost)} << 32 | ends.hit[other]));
        });
      });
    }
    team.once([&] { ends.proposal[end] = shared.best == 0 ? -1 : ends.at_hit[~shared.best & 0xFFFFFFFF]; });
  }
};

struct AcceptLinks {
  static constexpr const char* kName = "AcceptLinks";
  Ends ends;

  HITWEAVE_FN void operator()(int place) const {
    const int end = ends.end[place];
    const int other = ends.proposal[end];
    const bool is_mutual = other >= 0 && ends.proposal[other] == end;
    if (is_mutual) ends.partner[end] = other;
    ends.slot[end] = is_mutual ? -1 : among_threads::atomic_add(ends.buckets.sizes[ends.bucket[end]], 1);
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
