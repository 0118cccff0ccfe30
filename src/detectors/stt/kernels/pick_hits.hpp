#pragma once

#include <cstdint>

#include "detectors/stt/kernels/helix_fit.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Chooses the hits of each lane's helix from those on its roads.
class HitPicker {
 public:
  HITWEAVE_FN HitPicker(const HelixFitter& fitter, const AxialHits& axial, const StereoHits& stereo,
                        const Helices& helices, Scratch& scratch)
      : axial_path_(scratch.first), axial_miss_(scratch.second), stereo_miss_(scratch.third) {
    for (int i = 0; i < axial.most; ++i) {
      const Sight<Floats> wire = axial.sight_of(i, helices.circle);
      axial_path_[i].set(rough_path_to(helices.circle, wire));
      const Floats radius = drift_at(fitter.curve, axial.time(i) - helices.t0).radius;
      const Floats worth = worth_of(fitter.curve, radius);
      axial_worth_[i].set(worth);
      axial_miss_[i].set(select(worth > 0.0F, abs(wire.distance) - radius, kFarOff));
    }
    for (int i = 0; i < stereo.most; ++i) {
      const HelixFitter::Passing at = fitter.passing(stereo, i, helices);
      const Floats worth = worth_of(fitter.curve, drift_at(fitter.curve, stereo.time(i) - helices.t0).radius);
      stereo_worth_[i].set(worth);
      stereo_miss_[i].set(select(at.is_possible && worth > 0.0F, abs(at.wire.distance) - at.radius, kFarOff));
    }
    const Mask is_stiff = abs(helices.circle.curvature) < kLooperCurvature;
    drop_rivals(axial, is_stiff, axial_miss_);
    drop_rivals(stereo, is_stiff, stereo_miss_);
  }

  /// Fills in a lane's hits, the axial ones first, and all that follows from them.
  HITWEAVE_FN void pick(const AxialHits& axial, const StereoHits& stereo, int lane, float gate, float sigma,
                        Candidate& out) const {
    Footsteps steps;
    for (int i = 0; i < axial.count[lane]; ++i) steps.add(axial_path_[i][lane], abs(axial_miss_[i][lane]) < gate);
    for (int i = 0; i < stereo.count[lane]; ++i) steps.add(stereo.path[i][lane], abs(stereo_miss_[i][lane]) < gate);
    steps = steps.in_company();

    int hits = 0;
    float squares = 0.0F;
    float score = 0.0F;
    const float inverse_gate = 1.0F / gate;
    // Every hit is written, and the next overwrites it unless it is kept: a branch would be mispredicted too often.
    const auto consider = [&](std::uint16_t entry, float path, float miss, float worth) {
      const int keep = static_cast<int>(abs(miss) < gate) & static_cast<int>(steps.has(path));
      miss = clamp(miss, -kFarOff, kFarOff);
      out.hits[hits] = {entry, static_cast<std::int16_t>(truncate(-kResidualStepsPerCm * miss))};
      hits += keep;
      squares += to_float(keep) * (miss * miss);
      score += to_float(keep) * worth * square(1.0F - square(miss * inverse_gate));
    };
    for (int i = 0; i < axial.count[lane]; ++i)
      consider(axial.entry[i][lane], axial_path_[i][lane], axial_miss_[i][lane], axial_worth_[i][lane]);
    const int axial_hits = hits;
    for (int i = 0; i < stereo.count[lane]; ++i)
      consider(stereo.entry[i][lane], stereo.path[i][lane], stereo_miss_[i][lane], stereo_worth_[i][lane]);

    FittedArc& arc = out.arc;
    arc.n_hits = hits;
    arc.n_stereo = hits - axial_hits;
    arc.first_path = steps.first();
    arc.last_path = steps.last();
    arc.chi2 = squares / square(sigma);
    arc.score = score;
  }

 private:
  static constexpr float kFarOff = 3.0F;  // cm: outside any gate, and within 16 bits of steps

  /// Of several hits in one straw, which stand side by side, only the closest can be this arc's, unless it loops.
  template <class Hits>
  HITWEAVE_FN static void drop_rivals(const Hits& hits, Mask is_stiff, PerLane<float>* misses) {
    for (int i = 1; i < hits.most; ++i) {
      for (int j = max(i - 2, 0); j < i; ++j) {
        const Mask rivals = is_stiff && hits.slot(i) == hits.slot(j);
        if (!any(rivals)) continue;
        const Mask is_closer = abs(misses[i].get()) < abs(misses[j].get());
        misses[j].set(select(rivals && is_closer, kFarOff, misses[j].get()));
        misses[i].set(select(rivals && !is_closer, kFarOff, misses[i].get()));
      }
    }
  }

  PerLane<float>*axial_path_, *axial_miss_, *stereo_miss_;
  PerLane<float> axial_worth_[kMaxAxialHits], stereo_worth_[kMaxStereoHits];
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
