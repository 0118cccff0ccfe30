#pragma once

#include <cstdint>

#include "detectors/straws/kernels/track_rows.hpp"
#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/join_arcs.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  HITWEAVE_FN void write_track(int rank, int row) const {
    const straws::MarksInTime in_time(work, work.reported);
    const straws::Mark& mark = in_time[rank];
    const Arc& root = work.arcs[mark.item];
    const Arc& arc = work.arcs[root.speaker];
    const TrackColumns& out = work.tracks;
    const float gev_per_cm = work.model->gev_per_cm;
    const ArcFit& fit = fit_of(work, arc, root.hypothesis);
    const bool has_z = arc.n_stereo > 0;
    const bool is_fitted[kParameters]{true, true, gev_per_cm != 0.0F, has_z, has_z};
    // This extra error is not correlated with any other parameter.
    const float wider_sigma = sqrt(square(fit.sigma[kCurvature]) + root.curvature_doubt);
    const float dilution = root.curvature_doubt > 0.0F ? fit.sigma[kCurvature] / wider_sigma : 1.0F;
    // Adding 0 turns a negative zero into a plain one.
    for (int i = 0, pair = 0; i < kParameters; ++i) {
      out.parameter[i][row] = is_fitted[i] ? fit.parameter[i] + 0.0F : 0.0F;
      out.sigma[i][row] = is_fitted[i] ? (i == kCurvature ? wider_sigma : fit.sigma[i]) : 0.0F;
      for (int j = 0; j < i; ++j, ++pair) {
        const float correlation = fit.correlation[pair] * (i == kCurvature || j == kCurvature ? dilution : 1.0F);
        out.correlation[pair][row] = is_fitted[i] && is_fitted[j] ? correlation + 0.0F : 0.0F;
      }
    }
    const float curvature = fit.parameter[kCurvature];
    const float pt = abs(gev_per_cm) / max(abs(curvature), kLeastCurvature);
    const float pz = has_z ? pt * fit.parameter[kTanDip] + 0.0F : 0.0F;
    out.charge[row] = static_cast<std::int8_t>(gev_per_cm == 0.0F ? 0 : (curvature * gev_per_cm > 0.0F ? -1 : 1));
    out.pt[row] = pt;
    out.pz[row] = pz;
    out.direction_chance[row] = root.direction_chance;
    out.mass[row] = root.hypothesis == kProton ? kProtonMass : work.model->material.mass;
    out.pt0[row] = fused(pt, fit.gain_at_beam, pt);
    out.pz0[row] = fused(pz, fit.gain_at_beam, pz);
    out.has_z[row] = has_z ? 1 : 0;
    out.t0[row] = straws::ns_of(mark.t0);
    out.collision[row] =
        is_stream(work) && straws::begins_collision(in_time, rank, work.model->cuts.collision_gap) ? 1 : 0;
    out.sigma_t0[row] = mark.sigma_t0;
    out.chi2[row] = fit.chi2;
    out.ndf[row] = static_cast<std::uint8_t>(fit.ndf);
    out.vertex[row] = static_cast<std::uint8_t>(fit.is_tied ? (has_z ? 2 : 1) : 0);
    out.n_arcs[row] = static_cast<std::uint8_t>(min(root.n_arcs, 0xFF));
    out.n_hits[row] = root.n_track_hits;
    out.n_stereo_hits[row] = root.n_track_stereo;
    if (work.first_states != nullptr) write_first_state(work.first_states[&fit - work.arc_fits], row);
  }

  HITWEAVE_FN void write_first_state(const FirstStateOf<float>& state, int row) const {
    const FirstStateOf<float*>& out = work.first_state_columns;
    if (out.x == nullptr) return;
    out.x[row] = state.x + 0.0F;
    out.y[row] = state.y + 0.0F;
    out.z[row] = state.z + 0.0F;
    out.cos[row] = state.cos + 0.0F;
    out.sin[row] = state.sin + 0.0F;
    out.curvature[row] = state.curvature + 0.0F;
    out.tan_dip[row] = state.tan_dip + 0.0F;
    for (int i = 0; i < kCovariances; ++i) out.covariance[i][row] = state.covariance[i] + 0.0F;
  }

  template <class Team>
  HITWEAVE_FN void write_hits(const Team& team, const Arc& root, int row) const {
    for_arcs_of(ArcsInTime{work}, root.rank, [&](const Arc& arc) {
      const BunchHeader& bunch = work.bunches[arc.bunch];
      team.for_each(arc.n_hits, [&](int i) {
        const ArcHit hit = work.arc_hits[arc.first_hit + i];
        work.track_hits.hit[row + i] =
            straws::name_of_row(work, work.entry_rows[bunch.first_entry + hit.entry], bunch.first_row);
        work.track_hits.residual[row + i] = (1 / kResidualStepsPerCm) * to_float(hit.residual);
      });
      row += arc.n_hits;
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const int first = work.reported.of_bunch.starts[bunch];
    const int count = work.reported.of_bunch.sizes[bunch];
    const straws::Placement* placements = work.rows.of_mark;
    team.for_each(work.tracks.charge != nullptr ? count : 0, [&](int i) {
      if (placements[first + i].row >= 0) write_track(first + i, placements[first + i].row);
    });
    for (int rank = first; rank < first + count && work.track_hits.hit != nullptr; ++rank) {
      if (placements[rank].row >= 0)
        write_hits(team, work.arcs[work.reported.in_time[rank].item], placements[rank].first_hit);
    }
    if (bunch < work.input.n_events) team.once([&] { straws::write_counts(work, bunch); });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
