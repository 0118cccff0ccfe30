#pragma once

// The hits on the road of each lane's track. A GPU runs out of cache if it keeps more than a word of each, so it looks
// the wires up whenever it needs them. A CPU is slow to look things up, so it does that once.

#include "detectors/stt/kernels/sector_rows.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

template <int kRoom>
class RoadHits {
 public:
  static constexpr int kKept = kLanes > 1 ? kRoom : 1;

  HITWEAVE_FN explicit RoadHits(const Workspace& workspace) : wires_(workspace.wires) { count.set(Ints(0)); }

  /// Fills a lane. The others get hits that never count, up to the same number.
  HITWEAVE_FN void collect(int lane, const Surroundings& around, const Road& road) {
    int found = 0;
    const auto add = [&](int index, int word) {
      word_[found][lane] = word;
      entry[found++][lane] = static_cast<std::uint16_t>(index);
    };
    if constexpr (kLanes == 1) {
      const auto visit = [&](Mask wanted, Ints index, Ints word) {
        if (any(wanted) && found < kRoom) add(first_lane(index), first_lane(word));
      };
      in_runs(around, visit, [&](const auto& index) { follow(index, road, visit); });
    } else {
      typename HitList<kRoom>::Room entries;
      typename HitList<kRoom>::Room words;
      HitList<kRoom> list{entries, words};
      follow(around, road, list);
      for (int i = most; i < list.count; ++i) word_[i].set(Ints(kNoHit));
      while (found < list.count) add(entries[found], words[found]);
    }
    most = max(most, found);
    count[lane] = found;
  }

  /// After all lanes are filled.
  HITWEAVE_FN void look_up_wires() {
    for (int i = 0; kLanes > 1 && i < most; ++i) {
      x_[i].set(gather_member(wires_, wires_->x, slot(i)));
      y_[i].set(gather_member(wires_, wires_->y, slot(i)));
    }
  }

  [[nodiscard]] HITWEAVE_FN Ints slot(int i) const { return word_[i].get() & (kMaxSlots - 1); }
  [[nodiscard]] HITWEAVE_FN int slot(int i, int lane) const { return word_[i][lane] & (kMaxSlots - 1); }

  /// From the lane's pivot hit.
  [[nodiscard]] HITWEAVE_FN Floats time(int i) const { return to_float(word_[i].get() >> kSlotBits) * kNsPerTick; }

  [[nodiscard]] HITWEAVE_FN WireOf<Floats> wire(int i) const {
    if constexpr (kLanes > 1) {
      return {x_[i].get(), y_[i].get()};
    } else {
      const Wire own = wires_[slot(i, 0)];
      return {own.x, own.y};
    }
  }

  [[nodiscard]] HITWEAVE_FN Sight<Floats> sight_of(int i, const Circles& circle) const {
    const WireOf<Floats> own = wire(i);
    return sight(circle, own.x, own.y);
  }

  HITWEAVE_FN void disable(int i, int lane) { word_[i][lane] = (kNoHit & ~(kMaxSlots - 1)) + slot(i, lane); }

  PerLane<std::uint16_t> entry[kRoom];
  PerLane<int> count;
  int most = 0;  // of any lane

 protected:
  /// Long before any t0, and in a slot whose wire is far away.
  static constexpr int kNoHit = -4000 * kTicksPerNs * kMaxSlots + kVoidSlot;

  const Wire* wires_;
  PerLane<int> word_[kRoom];  // the time in ticks, above the slot
  PerLane<float> x_[kKept], y_[kKept];
};

/// Three values for each hit, which one step after another uses, again for the sake of a GPU's cache.
struct Scratch {
  PerLane<float> first[kMaxAxialHits], second[kMaxAxialHits], third[kMaxAxialHits];
};
static_assert(kMaxStereoHits <= kMaxAxialHits);

using AxialHits = RoadHits<kMaxAxialHits>;

/// z counts from the middle of the detector.
struct SkewedWire {
  WireOf<Floats> middle;
  SkewOf<Floats> skew;

  [[nodiscard]] HITWEAVE_FN Sight<Floats> sight_at(const Circles& circle, Floats z) const {
    return sight(circle, fused(z, skew.dx_dz, middle.x), fused(z, skew.dy_dz, middle.y));
  }

  /// How its distance from the circle changes with z there.
  [[nodiscard]] HITWEAVE_FN Floats slope_at(const Circles& circle, const Sight<Floats>& there) const {
    const Floats ahead = fused(skew.dx_dz, circle.cos, skew.dy_dz * circle.sin);
    const Floats left = less_product(skew.dy_dz * circle.cos, skew.dx_dz, circle.sin);
    return less_product(left * there.per_shift, ahead * circle.curvature, there.ahead);
  }

  [[nodiscard]] HITWEAVE_FN Mask reaches(Floats z) const {
    constexpr float kLeewayCm = 4.0F;  // the error of z before the fit
    return z > skew.z_low - kLeewayCm && z < skew.z_high + kLeewayCm;
  }
};

class StereoHits : public RoadHits<kMaxStereoHits> {
 public:
  HITWEAVE_FN explicit StereoHits(const Workspace& workspace) : RoadHits(workspace), skews_(workspace.skews) {}

  HITWEAVE_FN void look_up_wires() {
    RoadHits::look_up_wires();
    for (int i = 0; kLanes > 1 && i < most; ++i) {
      const auto [dx_dz, dy_dz, z_low, z_high] = gather_quartets(skews_, slot(i));
      dx_dz_[i].set(dx_dz);
      dy_dz_[i].set(dy_dz);
      z_low_[i].set(z_low);
      z_high_[i].set(z_high);
    }
  }

  [[nodiscard]] HITWEAVE_FN SkewedWire skewed_wire(int i) const {
    if constexpr (kLanes > 1) {
      return {wire(i), {dx_dz_[i].get(), dy_dz_[i].get(), z_low_[i].get(), z_high_[i].get()}};
    } else {
      const Skew own = skews_[slot(i, 0)];
      return {wire(i), {own.dx_dz, own.dy_dz, own.z_low, own.z_high}};
    }
  }

  PerLane<float> path[kMaxStereoHits];  // where the track passes each, as far as that is known

 private:
  const Skew* skews_;
  PerLane<float> dx_dz_[kKept], dy_dz_[kKept], z_low_[kKept], z_high_[kKept];
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
