#pragma once

// Tracks are written in the order of their first hits in the grid.

#include "detectors/tpc/kernels/refit.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

struct NumberTracks {
  static constexpr const char* kName = "NumberTracks";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int line) const {
    if (line % kLinesPerEvent == 0) {
      team.once([&] {
        work.tracks.event_offsets[line / kLinesPerEvent] = work.track_rows.starts[line];
        work.track_hits.event_offsets[line / kLinesPerEvent] = work.hit_rows.starts[line];
        if (line > 0) {
          work.events.n_tracks[line / kLinesPerEvent - 1] =
              work.track_rows.starts[line] - work.track_rows.starts[line - kLinesPerEvent];
        }
      });
    }
    if (work.track_rows.sizes[line] == 0) return;
    const int* track_at = work.track_at + work.grid.lines.starts[line];
    int* in_row = work.track_in_row + work.track_rows.starts[line];
    const int count = team.compact(
        work.grid.lines.sizes[line], [&](int i) { return track_at[i] >= 0; },
        [&](int i, int row) { in_row[row] = track_at[i]; });
    team.scan(
        count, [&](int row) { return work.found[in_row[row]].n_hits; },
        [&](int row, int before) { work.found[in_row[row]].first_row = work.hit_rows.starts[line] + before; });
  }
};

struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  /// ALICE's parameters y, z, sin(phi), tan(lambda) and q / pT, at a fixed x of the first hit's sector.
  HITWEAVE_FN void write_parameters(const Track& track, int row) const {
    const Model& model = work.model;
    const TrackColumns& out = work.tracks;
    const Helix<float>& helix = track.helix;
    const int sector = track.place >> 8;
    const float cos_axis = model.sector_cos[sector % kSectorsPerSide];
    const float sin_axis = model.sector_sin[sector % kSectorsPerSide];
    const float cos_phi = helix.along_x * cos_axis + helix.along_y * sin_axis;
    const float sin_phi = clamp(helix.along_y * cos_axis - helix.along_x * sin_axis, -1.0F, 1.0F);
    const float per_curvature = model.bending == 0 ? 0 : 1 / model.bending;
    const float q_over_pt = helix.curvature * per_curvature + 0.0F;
    const float parameters[kParameters]{helix.y * cos_axis - helix.x * sin_axis, helix.z, sin_phi, helix.tan_dip,
                                        q_over_pt};
    for (int i = 0; i < kParameters; ++i) out.parameters[i][row] = parameters[i];

    // Derivatives by offset, angle, curvature, z and dip. An offset also moves the place where the track meets this x.
    constexpr float kLeastCos = 0.05F;  // keeps the errors of a track along the row finite
    const float secant = 1 / copy_sign(max(abs(cos_phi), kLeastCos), cos_phi);
    const float slope = sin_phi * secant;
    const float by[kParameters][kParameters]{{secant, 0, 0, 0, 0},
                                             {helix.tan_dip * slope, 0, 0, 1, 0},
                                             {helix.curvature * sin_phi, cos_phi, 0, 0, 0},
                                             {0, 0, 0, 0, 1},
                                             {0, 0, per_curvature, 0, 0}};
    for (int i = 0, entry = 0; i < kParameters; ++i) {
      for (int j = 0; j <= i; ++j, ++entry) {
        out.covariance[entry][row] =
            physics::between(helix.bend, by[i], by[j]) + physics::between(helix.dip, by[i] + 3, by[j] + 3) + 0.0F;
      }
    }

    constexpr float kLeastQOverPt = 1e-6F;  // per GeV/c; keeps pT finite
    const bool is_bent = abs(q_over_pt) > kLeastQOverPt;
    out.charge[row] = static_cast<std::int8_t>(is_bent ? truncate(copy_sign(1.0F, q_over_pt)) : 0);
    out.pt[row] = is_bent ? 1 / abs(q_over_pt) : 0;
    out.sector[row] = static_cast<std::uint8_t>(sector);
    out.x[row] = helix.x * cos_axis + helix.y * sin_axis;
    out.phi[row] = math::arc_tangent(helix.along_y, helix.along_x);
    out.chi2[row] = track.chi2;
    out.ndf[row] = 2 * track.n_hits - (model.bending == 0 ? kParameters - 1 : kParameters);
    out.n_segments[row] = track.n_segments;
    out.n_hits[row] = track.n_hits;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int row) const {
    const int index = work.track_in_row[row];
    const Track& track = work.found[index];
    const Run run = work.merged.runs[index];
    const Forecast* residuals = work.forecasts + run.first;
    team.once([&] { write_parameters(track, row); });
    if (work.track_hits.hit == nullptr) return;
    team.compact(
        run.length, [&](int i) { return residuals[i].lateral_variance != kRejected; },
        [&](int i, int slot) {
          work.track_hits.hit[track.first_row + slot] = work.merged.sources[run.first + i];
          work.track_hits.residual_y[track.first_row + slot] = residuals[i].lateral;
          work.track_hits.residual_z[track.first_row + slot] = residuals[i].z;
        });
  }
};

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
