#pragma once

#include <cstdint>

#include "detectors/straws/kernels/time_order.hpp"

namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE {

/// The collisions that earlier searches, or other detectors, have found near a pivot hit. Times count from that hit's.
class KnownTimes {
 public:
  HITWEAVE_FN KnownTimes(const Hits& hits, const Marks& marks, int bunch, int row)
      : marks_(hits, marks),
        bunch_(hits.bunches[bunch]),
        zero_(hits.tick[row] * kFinePerTick),
        stray_ns_(to_float(hits.input.stray) * kNsPerTick) {}

  /// Runs `visit(t0)` for those from one time to another, the latest first, while it returns true. Marks within
  /// `apart_ns` of the first of them count as one, at their weighted mean.
  template <class Visit>
  HITWEAVE_FN void between(float from_ns, float to_ns, float apart_ns, Visit visit) const {
    const std::int64_t end = zero_ + truncate(from_ns * kFineTicksPerNs);
    float first = 0.0F;
    float sum = 0.0F;
    float weights = 0.0F;
    for (int rank = marks_.first_from(zero_ + truncate(to_ns * kFineTicksPerNs), bunch_) - 1;; --rank) {
      const bool is_past = rank < 0 || marks_[rank].t0 < end;
      const float t0 = is_past ? 0.0F : ns_between(zero_, marks_[rank].t0);
      if (weights > 0.0F && (is_past || t0 < first - apart_ns)) {
        if (!visit(sum / weights)) return;
        sum = weights = 0.0F;
      }
      if (is_past) return;
      const float weight = 1.0F / square(marks_[rank].sigma_t0);
      first = weights > 0.0F ? first : t0;
      add_product(sum, weight, t0);
      weights += weight;
    }
  }

  /// The nearest to `t0` within `reach_ns`, or else a time that is further off than that.
  [[nodiscard]] HITWEAVE_FN float nearest(float t0, float reach_ns) const {
    constexpr float kApartNs = 3;
    float best = t0 + 2.0F * reach_ns;
    if (!(abs(t0) + reach_ns < stray_ns_)) return best;
    between(t0 - reach_ns, t0 + reach_ns, kApartNs, [&](float own) {
      best = abs(own - t0) < abs(best - t0) ? own : best;
      return true;
    });
    return best;
  }

 private:
  MarksInTime marks_;
  const BunchHeader& bunch_;
  std::int64_t zero_;
  float stray_ns_;
};

}  // namespace hitweave::straws::inline HITWEAVE_TARGET_NAMESPACE
