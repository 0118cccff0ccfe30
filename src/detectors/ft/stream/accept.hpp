#pragma once

#include <cstdint>

#include "detectors/ft/kernels/select_tracks.hpp"
#include "detectors/ft/kernels/write_tracks.hpp"
#include "detectors/ft/stream/retime.hpp"
#include "detectors/straws/kernels/time_order.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

struct ClaimHits {
  static constexpr const char* kName = "SelectTracks";
  static constexpr int kThreads = 16;
  struct Shared {};
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int item) const {
    const FitSlot fit(work, item);
    Trail& trail = work.trails[work.trail_of_fit[item]];
    const float quality = SelectTracks::quality_of(*work.model, fit);
    const std::uint64_t claim = claim_of(work, pass, kOfFits, quality, trail.pivot, trail.choice);
    const int* rows = work.entry_rows + work.bunches[trail.pivot.bunch].first_entry;
    team.for_each(quality > 0.0F ? fit.hits.count : 0,
                  [&](int i) { atomic_max(work.claim[rows[fit.hits.hit[i]]], claim); });
    team.once([&] {
      fit.hits.quality = quality;
      trail.claim = claim;
      trail.first_hit = -1;
    });
  }
};

/// Keeps the tracks that won enough of their hits, and takes those hits out of the search.
struct Accept {
  static constexpr const char* kName = "SelectTracks";
  static constexpr int kThreads = 16;
  struct Shared {
    int row[kMaxTrackHits], slot[kMaxTrackHits];
    int first_hit;
  };
  Workspace work;

  HITWEAVE_FN void list(const FitSlot& fit, const Trail& trail, std::uint32_t hits_by_station, int first_hit) const {
    const int index = atomic_add(work.counts->tracks, 1);
    work.found[index] = {track_of(fit, hits_by_station), first_hit};
    const float most_ns = to_float(work.input.stray) * kNsPerTick - straws::kMostCollisionGapNs;
    const std::int64_t t0 = work.tick[trail.pivot.row] * straws::kFinePerTick +
                            truncate(clamp(trail.departure, -most_ns, most_ns) * straws::kFineTicksPerNs);
    const straws::Mark mark{t0, trail.claim, trail.sigma_departure, trail.pivot.bunch,
                            0,  index,       fit.hits.count,        straws::Witness::ft};
    straws::add_mark(work.marks, mark);
    if (work.known.count != nullptr) straws::add_mark(work.known, mark);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    const Model& model = *work.model;
    const FitSlot fit(work, item);
    if (fit.hits.quality == 0.0F) return;
    Trail& trail = work.trails[work.trail_of_fit[item]];
    const Window window(work, trail.pivot);
    const std::uint32_t counts = team.sum(fit.hits.count, [&](int i) {
      const int entry = fit.hits.hit[i];
      const int row = shared.row[i] = window.rows[entry];
      shared.slot[i] = work.layer_of_straw[work.slot[row]];
      return SelectTracks::count_of_hit(shared.slot[i],
                                        work.claim[row] != trail.claim || window.entries.weight[entry] < 1.0F);
    });
    if (!SelectTracks::is_enough_own(model.cuts, fit.hits.count, counts)) return;

    const std::uint32_t hits_by_station = team.sum(fit.hits.count, [&](int i) {
      if (work.claim[shared.row[i]] == trail.claim) work.state[shared.row[i]] = straws::kTaken;
      return 1U << (8 * (shared.slot[i] / kStationLayers));
    });
    team.once([&] {
      trail.first_hit = shared.first_hit = atomic_add(work.counts->track_hits, fit.hits.count);
      list(fit, trail, hits_by_station, shared.first_hit);
    });
    team.for_each(work.hit != nullptr ? fit.hits.count : 0, [&](int i) {
      const int entry = fit.hits.hit[i];
      const int slot = shared.slot[i];
      FitBlock::Crossing& crossing = fit.block.crossings[slot];
      const float time = window.time_of(entry) - arrival_at(model, trail, slot / kStationLayers, dz_of(model, slot));
      const float distance = abs(fit(crossing.u) - window.entries.u[entry]) / fit(crossing.secant);
      work.found_hits[shared.first_hit + i] = {shared.row[i], drift_at(model, time).radius - distance};
    });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
