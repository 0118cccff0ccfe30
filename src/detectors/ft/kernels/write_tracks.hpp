#pragma once

#include <cstdint>

#include "detectors/ft/kernels/dipole.hpp"
#include "detectors/ft/kernels/event.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN FittedTrack track_of(const FitSlot& fit, std::uint32_t hits_by_station) {
  FitBlock& block = fit.block;
  FittedTrack track;
  for (int i = 0; i < kParameters; ++i) {
    track.parameter[i] = fit(block.parameter[i]);
    track.sigma[i] = fit(block.sigma[i]);
  }
  for (int i = 0; i < kCorrelations; ++i) track.correlation[i] = fit(block.correlation[i]);
  track.chi2 = fit(block.chi2) + fit.hits.disagreement;
  track.looseness = fit(block.looseness);
  track.exit = guess_of({fit(block.seed[0]), fit(block.seed[1]), fit(block.seed[2]), fit(block.seed[3]), 0.0F});
  track.last_station = block.seed_station[fit.lane];
  track.double_layers = block.double_layers[fit.lane];
  track.n_hits = fit.hits.count;
  track.hits_by_station = hits_by_station;
  return track;
}

HITWEAVE_FN void write_track(const Tracker& work, const FittedTrack& track, int row) {
  // No dipole tells this from a straight track, and it keeps the momentum finite.
  constexpr float kHighestMomentum = 1e4F;
  const Model& model = *work.model;
  const TrackColumns& out = work.tracks;
  if (out.charge == nullptr) return;
  for (int i = 0; i < kParameters; ++i) {
    // Adding 0 turns a negative zero into a plain one.
    out.parameter[i][row] = track.parameter[i] + 0.0F;
    out.sigma[i][row] = track.sigma[i];
  }
  for (int i = 0; i < kCorrelations; ++i) out.correlation[i][row] = track.correlation[i] + 0.0F;
  const float qop = track.parameter[kParameters - 1];
  out.charge[row] = static_cast<std::int8_t>(model.has_field ? (qop < 0.0F ? -1 : 1) : 0);
  out.p[row] = model.has_field ? 1.0F / max(abs(qop), 1.0F / kHighestMomentum) : 0.0F;
  out.z[row] = model.z_first;
  out.chi2[row] = track.chi2;
  out.looseness[row] = track.looseness;
  const float at_exit[] = {track.exit.x, track.exit.y, track.exit.tx, track.exit.ty};
  for (int i = 0; i < kParameters - 1; ++i) out.exit[i][row] = at_exit[i] + 0.0F;
  out.z_exit[row] = model.stations[track.last_station].z_last_stop;
  out.double_layers[row] = track.double_layers;
  out.ndf[row] = static_cast<std::uint8_t>(degrees_of_freedom(model, track.n_hits));
  out.n_hits[row] = static_cast<std::uint8_t>(track.n_hits);
  for (int station = 0; station < kStations; ++station)
    out.n_hits_in[station][row] = static_cast<std::uint8_t>(track.hits_by_station >> (8 * station));
}

/// Copies the chosen tracks into the result tables.
struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  static constexpr int kThreads = 8;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const EventHits& hits = event.hits;
    const std::int64_t* names = work.input.row_names;
    int first_row = work.track_hit_rows.starts[index];
    for (int track = 0; track < work.track_rows.sizes[index]; ++track) {
      const FitSlot fit(work, work.fit_of_track[event.counts.first_fit + track]);
      const std::uint32_t hits_by_station = team.sum(fit.hits.count, [&](int i) {
        const int hit = fit.hits.hit[i];
        const int slot = hits.slot[hit];
        if (work.track_hits.hit != nullptr) {
          FitBlock::Crossing& crossing = fit.block.crossings[slot];
          const float distance = abs(fit(crossing.u) - hits.u[hit]) / fit(crossing.secant);
          work.track_hits.hit[first_row + i] =
              names != nullptr ? static_cast<std::uint16_t>(names[event.offset + hits.row[hit]]) : hits.row[hit];
          work.track_hits.residual[first_row + i] = hits.radius[hit] - distance;
        }
        return 1U << (8 * (slot >> 4));
      });
      team.once([&] { write_track(work, track_of(fit, hits_by_station), work.track_rows.starts[index] + track); });
      first_row += fit.hits.count;
    }
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
