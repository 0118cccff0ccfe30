#pragma once

#include <cstdint>

#include "compute/kernel.hpp"
#include "ft/kernels/select_tracks.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Copies the chosen tracks into the result tables, with each track's hits in order along the beam.
struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  /// No dipole tells this from a straight track, and it keeps the momentum finite.
  static constexpr float kHighestMomentum = 1e4F;

  HITWEAVE_FN void write_track(const Fitted& fitted, int row, std::uint32_t stations) const {
    const FitBlock& block = fitted.block;
    const TrackColumns& out = work.tracks;
    const int lane = fitted.lane;
    for (int i = 0; i < kParameters; ++i) {
      // Adding 0 turns a negative zero into a plain one.
      out.parameter[i][row] = block.parameter[i][lane] + 0.0F;
      out.sigma[i][row] = block.sigma[i][lane];
    }
    for (int i = 0; i < kCorrelations; ++i) out.correlation[i][row] = block.correlation[i][lane] + 0.0F;
    const float qop = block.parameter[kParameters - 1][lane];
    const bool has_field = work.model->has_field;
    out.charge[row] = static_cast<std::int8_t>(has_field ? (qop < 0.0F ? -1 : 1) : 0);
    out.p[row] = has_field ? 1.0F / max(abs(qop), 1.0F / kHighestMomentum) : 0.0F;
    out.z[row] = work.model->z_first;
    out.chi2[row] = block.chi2[lane];
    out.scattering_scale[row] = block.scattering_scale[lane];
    out.ndf[row] = static_cast<std::uint8_t>(block.ndf[lane]);
    out.n_hits[row] = static_cast<std::uint8_t>(block.n_hits[lane]);
    out.stations[row] = static_cast<std::uint8_t>(stations);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    int first_row = work.track_hit_rows.starts[index];
    for (int track = 0; track < work.track_rows.sizes[index]; ++track) {
      const Fitted fitted(work, work.fit_of_track[event.counts.first_fit + track]);
      const FitBlock& block = fitted.block;
      const auto hit_at = [&](int place) {
        return block.hit[place % kHitsPerLayer][slot_of_layer(place / kHitsPerLayer)][fitted.lane];
      };
      first_row += team.compact(
          kTrackSlots, [&](int place) { return hit_at(place) >= 0; },
          [&](int place, int row) {
            const Hit& hit = event.hits[hit_at(place)];
            const int slot = slot_of_layer(place / kHitsPerLayer);
            const float distance = abs(block.u[slot][fitted.lane] - hit.u) / block.secant[slot][fitted.lane];
            work.track_hits.hit[first_row + row] = hit.row;
            work.track_hits.residual[first_row + row] = hit.radius - distance;
          });
      const std::uint32_t by_station = team.sum(
          kLayers, [&](int slot) { return (block.hit[0][slot][fitted.lane] >= 0 ? 1U : 0U) << (8 * (slot / kStationLayers)); });
      std::uint32_t stations = 0;
      for (int station = 0; station < kStations; ++station) {
        stations |= ((by_station >> (8 * station) & 0xFF) != 0 ? 1U : 0U) << station;
      }
      team.once([&] { write_track(fitted, work.track_rows.starts[index] + track, stations); });
    }
  }

  HITWEAVE_FN static int slot_of_layer(int layer) {
    return (layer & ~(kStationLayers - 1)) + static_cast<int>(kSlotsInStation >> (4 * (layer % kStationLayers)) & 15);
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
