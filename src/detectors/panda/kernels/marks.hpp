#pragma once

#include "detectors/panda/workspace.hpp"
#include "detectors/straws/kernels/time_order.hpp"
#include "detectors/stt/kernels/hits_along.hpp"
#include "hitweave/panda.hpp"
#include "physics/units.hpp"

namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE {

struct ListCandidates {
  static constexpr const char* kName = "Collisions";
  struct Shared {};
  straws::Hits hits;
  straws::Marks known, seen;
  CandidateCounts* counts;
  float sigma_ns;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    const int first = tile * compute::kTileRows;
    const int rows = min(compute::kTileRows, hits.input.n_hits - first);
    const auto is_candidate = [&](int i) { return straws::channel_of(hits.input, first + i) == kCandidateChannel; };
    const auto all = static_cast<int>(team.sum(rows, is_candidate));
    if (all == 0) return;
    const int in_order = team.compact(
        rows, [&](int i) { return is_candidate(i) && hits.tick[first + i] != straws::kNever; },
        [&](int i, int place) {
          if (place >= kCandidatesPerTile) return;
          const straws::Mark mark{hits.tick[first + i] * straws::kFinePerTick,
                                  0,
                                  sigma_ns,
                                  tile / hits.input.bunch_tiles,
                                  0,
                                  first + i,
                                  0,
                                  straws::Witness::time_of_flight};
          straws::add_mark(known, mark);
          straws::add_mark(seen, mark);
        });
    if (straws::tally_of(hits, 0, first) == nullptr) return;
    team.once([&] {
      atomic_add(counts->all, all);
      atomic_add(counts->set_aside, all - min(in_order, kCandidatesPerTile));
    });
  }
};

/// The Straw Tube Tracker's own t0 is that of a straight flight at the speed of light. Here it allows for the real one.
struct ListSttTracks {
  static constexpr const char* kName = "Collisions";
  stt::Workspace work;
  straws::Marks seen;

  HITWEAVE_FN void operator()(int rank) const {
    constexpr float kRadiusCm = 27;       // of a typical hit
    constexpr float kLongestPathCm = 90;  // as the straws end
    constexpr float kMostDelayNs = 10;
    constexpr float kShareUnknown = 0.5F;  // of the delay, as the mass and the path are
    constexpr float kLeastSigmaNs = 0.7F;
    straws::Mark mark = work.arc_marks.in_time[rank];
    if (mark.n_hits == 0) return;
    const stt::Arc& root = work.arcs[mark.item];
    const stt::Arc& speaker = work.arcs[root.speaker];
    const stt::ArcFit& fit = stt::fit_of(work, speaker, root.hypothesis);
    const float secant = sqrt(1.0F + (speaker.n_stereo > 0 ? square(fit.parameter[stt::kTanDip]) : 1.0F));
    const float curvature = abs(fit.parameter[stt::kCurvature]);
    const float per_p = work.model->gev_per_cm == 0.0F ? 1.0F : curvature / (abs(work.model->gev_per_cm) * secant);
    const float mass = root.hypothesis == stt::kProton ? stt::kProtonMass : work.model->material.mass;
    const float arc_per_chord = 1.0F + min(square(curvature * kRadiusCm) * (1.0F / 24), 0.6F);
    const float path = min(kRadiusCm * secant, kLongestPathCm);
    const float delay = min(
        path * (arc_per_chord * sqrt(1.0F + square(mass * per_p)) - 1.0F) / static_cast<float>(physics::kLightCmPerNs),
        kMostDelayNs);
    mark.t0 -= truncate(delay * straws::kFineTicksPerNs);
    mark.sigma_t0 = min(sqrt(square(mark.sigma_t0) + square(kShareUnknown * delay) + square(kLeastSigmaNs)), 1e3F);
    straws::add_mark(seen, mark);
  }
};

}  // namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE
