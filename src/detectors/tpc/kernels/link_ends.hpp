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
  const float outward = (helix.x * helix.along_x + helix.y * helix.along_y) / model.row_x[row];
  return (row < kEdgeRows && outward < -0.5F) || (row >= model.n_rows - kEdgeRows && outward > 0.5F);
}

HITWEAVE_FN void add_end(const Workspace& work, int end, const Helix<float>& helix) {
  const Ends& ends = work.ends;
  const int line = work.grid.line[ends.hit[end]];
  const int bucket = line / kLinesPerEvent * kBucketsPerEvent + sector_of(line) % kSectorsPerSide * kDipBins +
                     dip_bin(squeezed(helix.tan_dip));
  ends.helix[end] = helix;
  ends.at_hit[ends.hit[end]] = end;
  ends.bucket[end] = bucket;
  ends.slot[end] = leaves_chamber(work.model, helix, line % kMaxRows) ? -1 : atomic_add(ends.buckets.sizes[bucket], 1);
  ends.partner[end] = -1;
  atomic_add(work.counters->ends, 1);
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
  static constexpr float kMostOverlap = 4;  // cm
  static constexpr float kElectrodeGap = 8;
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
    constexpr float kOffsetFloor = 0.15F;
    constexpr float kZFloor = 0.2F;
    constexpr float kAngleFloor = 0.006F;
    constexpr float kCurvatureFloor = 1e-4F;
    constexpr float kCurvatureShare = 0.05F;
    constexpr float kMostCost = 38;

    const Helix<float> other = reversed(work.ends.helix[other_end]);
    const float mirrored = own.z + other.z;
    const bool leaves_for_side_c = own.tan_dip < 0;
    const auto [d, path] = approach(work.model, gas, other.x, other.y, own);
    if (path < -kMostOverlap || own.along_x * other.along_x + own.along_y * other.along_y < 0.8F) return kNoLink;

    const float angle_floor = square(kAngleFloor) * (1 + square(own.curvature * 200));
    const float t = other.tan_dip - own.tan_dip;
    const float tt = own.dip.tt + other.dip.tt + angle_floor * (1 + square(own.tan_dip));
    const float zt = own.dip.zt + other.dip.zt;
    const float zz = own.dip.zz + other.dip.zz + square(kZFloor) + 0.25F * angle_floor * square(path) - square(zt) / tt;
    if (!(tt > 0 && zz > 0)) return kNoLink;
    float z_chi2 = square(other.z - own.z - zt / tt * t) / zz;
    const auto is_side_a = [&](int which) { return sector_of(work.grid.line[work.ends.hit[which]]) < kSectorsPerSide; };
    // Both parts of a pile-up track end at the electrode, which seems to lie at opposite z.
    if (is_side_a(end) != is_side_a(other_end) && is_side_a(end) == leaves_for_side_c && path < kElectrodeGap)
      z_chi2 = min(z_chi2, 4 + square(mirrored) / (1 + square(own.tan_dip * path)));

    // The summed covariance of the bend, factored from the curvature up.
    const float k = other.curvature - own.curvature;
    const float kk = own.bend.kk + other.bend.kk + square(kCurvatureFloor) + square(kCurvatureShare * own.curvature);
    const float ak = own.bend.ak + other.bend.ak;
    const float dk = own.bend.dk + other.bend.dk;
    const float a = own.along_x * other.along_y - own.along_y * other.along_x - ak / kk * k;
    const float aa = own.bend.aa + other.bend.aa + angle_floor - square(ak) / kk;
    if (!(kk > 0 && aa > 0)) return kNoLink;
    const float da = own.bend.da + other.bend.da - dk * ak / kk;
    const float dd = own.bend.dd + other.bend.dd + square(kOffsetFloor) + 0.25F * angle_floor * square(path) -
                     square(dk) / kk - square(da) / aa;
    if (!(dd > 0)) return kNoLink;
    const float chi2 =
        square(k) / kk + square(a) / aa + square(d - dk / kk * k - da / aa * a) / dd + square(t) / tt + z_chi2;
    if (!(chi2 < work.model.merge_gate)) return kNoLink;
    const float cost = chi2 + math::logarithm(1e20F * kk * aa * dd * tt * zz);
    return cost < kMostCost ? cost : kNoLink;
  }

  /// Whether a neighbouring sector is near enough, and not behind the end.
  [[nodiscard]] HITWEAVE_FN bool reaches(const Helix<float>& own, int sector) const {
    constexpr float kTanHalfSector = 0.17632698F;
    const float cos_axis = work.model.sector_cos[sector];
    const float sin_axis = work.model.sector_sin[sector];
    const auto outside = [&](float x, float y, float side) {
      return side * (y * cos_axis - x * sin_axis) - kTanHalfSector * (x * cos_axis + y * sin_axis);
    };
    const float side = copy_sign(1.0F, own.y * cos_axis - own.x * sin_axis);
    const float closing = -outside(own.along_x, own.along_y, side) + 0.5F * abs(own.curvature) * reach + 0.1F;
    return outside(own.x, own.y, side) < kMostOverlap + reach * clamp(closing, 0.0F, 1.0F);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int place) const {
    constexpr float kDipWindow = 0.06F;
    const Ends& ends = work.ends;
    const int end = ends.end[place];
    const Helix<float> own = ends.helix[end];
    const float outward = own.x * own.along_x + own.y * own.along_y;
    const int sense = own.x * own.along_y > own.y * own.along_x ? 1 : -1;
    if (seeks_return && (abs(own.curvature) * reach < 2 || outward < 0)) return;
    const Material<float> gas = material_for(work.model, own, 0);
    const float angle_window = 8 * sqrt(abs(own.bend.aa)) + 0.05F;
    const float curvature_window = 4 * sqrt(abs(own.bend.kk)) + 0.1F * abs(own.curvature);
    const float dip_window = 4 * sqrt(abs(own.dip.tt)) + 0.03F;

    team.once([&] { shared.best = 0; });
    const int event_buckets = ends.bucket[end] - ends.bucket[end] % kBucketsPerEvent;
    for (int turn = seeks_return ? 0 : -1; turn <= (seeks_return ? kLooperSectors : 1); ++turn) {
      const int sector = (ends.bucket[end] / kDipBins + kSectorsPerSide + sense * turn) % kSectorsPerSide;
      if (!seeks_return && turn != 0 && !reaches(own, sector)) continue;
      const int* starts = ends.buckets.starts + event_buckets + sector * kDipBins;
      const int begin = starts[dip_bin(-squeezed(own.tan_dip) - kDipWindow)];
      const int stop = starts[dip_bin(-squeezed(own.tan_dip) + kDipWindow) + 1];
      if (stop - begin > kMostCandidates) {
        team.once([&] { atomic_or(work.events.status[ends.bucket[end] / kBucketsPerEvent], status::kTooComplex); });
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
        const Floats longer = abs(own.tan_dip) * min(chord2 * (0.2F * square(own.curvature)), Floats(0.6F));
        const Mask on_circle =
            abs(2.0F * left - own.curvature * chord2) < 3.0F + chord * angle_window + chord2 * curvature_window;
        const Mask rises =
            abs(z - own.z - own.tan_dip * copy_sign(chord, ahead)) < 2.0F + chord * (dip_window + longer);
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
    ends.slot[end] = is_mutual ? -1 : atomic_add(ends.buckets.sizes[ends.bucket[end]], 1);
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
