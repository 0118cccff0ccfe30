#pragma once

#include <cstdint>

#include "detectors/ft/kernels/select_tracks.hpp"
#include "detectors/ft/kernels/write_tracks.hpp"
#include "detectors/ft/stream/retime.hpp"
#include "detectors/straws/kernels/time_order.hpp"
#include "math/exponentials.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

struct ClaimHits {
  static constexpr const char* kName = "SelectTracks";
  Workspace work;
  int pass;

  HITWEAVE_FN void operator()(int item) const {
    const FitSlot fit(work, item);
    Trail& trail = work.trails[work.trail_of_fit[item]];
    fit.hits.quality = SelectTracks::quality_of(*work.model, fit);
    if (fit.hits.quality == 0.0F) return;
    const std::uint64_t claim = trail.claim =
        claim_of(work, pass, kOfFits, fit.hits.quality, trail.pivot, trail.choice);
    const int* rows = work.entry_rows + work.bunches[trail.pivot.bunch].first_entry;
    for (int i = 0; i < fit.hits.count; ++i) atomic_max(work.claim[rows[fit.hits.hit[i]]], claim);
  }
};

/// Keeps the tracks that won enough of their hits, and takes those hits out of the search.
struct Accept {
  static constexpr const char* kName = "SelectTracks";
  Workspace work;

  struct Departure {
    float t0, sigma;
  };

  /// The flight says little of the mass, so this is the mean of a light particle's t0 and a proton's, by their chances.
  [[nodiscard]] HITWEAVE_FN Departure departure(const FlightFit& flight, const Trail& trail, float qop) const {
    constexpr float kProtonCost = 1.5F;  // -2 ln of the odds that a track is one
    constexpr float kLeastSigmaNs = 0.2F;
    const float light = slowness_of(qop, work.model->mass_squared) - trail.slowness;
    const float heavy = slowness_of(qop, kProtonMassSquared) - trail.slowness;
    const float chance = math::chance_of(0.5F * (flight.cost(light) - flight.cost(heavy) - kProtonCost));
    const float apart = flight.t0_change(heavy) - flight.t0_change(light);
    return {trail.t0 + flight.t0_change(light) + chance * apart,
            sqrt(flight.t0_variance() + chance * (1.0F - chance) * square(apart) + square(kLeastSigmaNs))};
  }

  HITWEAVE_FN void operator()(int item) const {
    const Model& model = *work.model;
    const FitSlot fit(work, item);
    if (fit.hits.quality == 0.0F) return;
    const Trail& trail = work.trails[work.trail_of_fit[item]];
    const Window window(work, trail.pivot);
    const auto slot_of = [&](int row) -> int { return work.layer_of_straw[work.slot[row]]; };
    std::uint32_t counts = 0;
    for (int i = 0; i < fit.hits.count; ++i) {
      const int entry = fit.hits.hit[i];
      const int row = window.rows[entry];
      counts += SelectTracks::count_of_hit(slot_of(row),
                                           work.claim[row] != trail.claim || window.entries.weight[entry] < 1.0F);
    }
    if (!SelectTracks::is_enough_own(model.cuts, fit.hits.count, counts)) return;

    const int first_hit = atomic_add(work.counts->track_hits, fit.hits.count);
    FlightFit flight;
    std::uint32_t hits_by_station = 0;
    for (int i = 0; i < fit.hits.count; ++i) {
      const int entry = fit.hits.hit[i];
      const int row = window.rows[entry];
      const int slot = slot_of(row);
      const int station = slot / kStationLayers;
      FitBlock::Crossing& crossing = fit.block.crossings[slot];
      const Passing hit(model, (fit(crossing.u) - window.entries.u[entry]) / fit(crossing.secant),
                        window.time_of(entry) - arrival_at(model, trail, station, dz_of(model, slot)));
      hit.add_to(flight, path_to(model, trail, station, dz_of(model, slot)), 2.0F * model.cuts.hit_gate);
      work.found_hits[first_hit + i] = {row, hit.residual()};
      hits_by_station += 1U << (8 * station);
      if (work.claim[row] == trail.claim) work.state[row] = straws::kTaken;
    }
    const int index = atomic_add(work.counts->tracks, 1);
    work.found[index] = {track_of(fit, hits_by_station), first_hit};
    const Departure start = departure(flight, trail, fit(fit.block.parameter[physics::forward::kQop]));
    const float most_ns = to_float(work.input.stray) * kNsPerTick - straws::kMostCollisionGapNs;
    const std::int64_t t0 = work.tick[trail.pivot.row] * straws::kFinePerTick +
                            truncate(clamp(start.t0, -most_ns, most_ns) * straws::kFineTicksPerNs);
    const straws::Mark mark{t0, trail.claim, start.sigma,    trail.pivot.bunch,
                            0,  index,       fit.hits.count, straws::Witness::ft};
    straws::add_mark(work.marks, mark);
    if (work.known.count != nullptr) straws::add_mark(work.known, mark);
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
