#pragma once

#include "detectors/stt/kernels/known_times.hpp"
#include "detectors/stt/kernels/surroundings.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

/// Keeps the arcs that won most of their hits, and takes those hits out of the search.
struct Accept {
  static constexpr const char* kName = "Accept";
  static constexpr int kThreads = 16;
  struct Shared {
    int row[kMaxAxialHits + kMaxStereoHits];  // or -1 for a hit that another arc won
    int first_hit;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    const Candidate& candidate = work.candidates[item];
    const FittedArc& own = candidate.arc;
    if (own.n_hits == 0) return;
    const int* rows = BunchIndex(work, own.bunch).rows;
    // The low bits count all hits that the arc has won, and the high bits the skewed ones among them.
    const std::uint32_t counts = team.sum(own.n_hits, [&](int i) {
      const int row = rows[candidate.hits[i].entry];
      const bool is_won = work.claim[row] == own.claim;
      shared.row[i] = is_won ? row : -1;
      return static_cast<int>(is_won) * (i < own.n_hits - own.n_stereo ? 1 : 0x101);
    });
    const int won = static_cast<int>(counts & 0xFF);
    constexpr float kLeastWonShare = 0.75F;  // one that loses more lies on a better arc
    if (won < kMinArcHits || to_float(won) < kLeastWonShare * to_float(own.n_hits)) return;

    team.once([&] {
      Arc arc{};
      static_cast<FittedArc&>(arc) = own;
      BunchHeader& bunch = work.bunches[arc.bunch];
      arc.first_hit = shared.first_hit = bunch.first_entry + atomic_add(bunch.n_track_hits, won);
      arc.n_hits = won;
      arc.n_stereo = static_cast<int>(counts >> 8);
      constexpr int kSureHits = 14;
      if (knows_times(work) && won >= kSureHits) {
        const std::int64_t t0 = arc.drift_zero - truncate(kUsualDelayNs * kFineTicksPerNs);
        straws::add_mark(work.known, {t0, arc.claim, kDelaySigmaNs, arc.bunch, 0, 0, won, straws::Witness::stt});
      }
      work.arcs[atomic_add(work.counts->arcs, 1)] = arc;
    });
    team.compact(
        own.n_hits, [&](int i) { return shared.row[i] >= 0; },
        [&](int i, int place) {
          work.state[shared.row[i]] = straws::kTaken;
          work.arc_hits[shared.first_hit + place] = candidate.hits[i];
        });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
