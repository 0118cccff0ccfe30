#pragma once

#include <cstdint>

#include "detectors/stt/kernels/check_hits.hpp"
#include "detectors/stt/kernels/circle.hpp"
#include "detectors/stt/kernels/hits_along.hpp"
#include "detectors/stt/kernels/join_arcs.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN double t0_of(const Arc& arc) { return static_cast<double>(arc.t0) / kFineTicksPerNs; }

/// Slices of a stream overlap, and find the same tracks there. The one that owns a track's t0 reports it.
HITWEAVE_FN bool is_reported(const Workspace& work, const Arc& arc) {
  const compute::StreamPlace& place = work.input.place;
  return arc.n_arcs > 0 && (!is_stream(work) || (t0_of(arc) >= place.from_ns && t0_of(arc) < place.to_ns));
}

/// From here on a bunch stands for as many of the arcs in time order as it had found. For an event, those are its own.
struct CountTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const ArcsInTime arcs{work};
    const int first = work.arc_rows.starts[bunch];
    const int count = work.arc_rows.sizes[bunch];
    const auto tracks = team.sum(count, [&](int i) { return is_reported(work, arcs[first + i]) ? 1 : 0; });
    const int hits = team.scan(
        count, [&](int i) { return is_reported(work, arcs[first + i]) ? arcs[first + i].n_track_hits : 0; },
        [&](int i, int before) { arcs[first + i].place = before; });
    team.once([&] {
      work.track_rows.sizes[bunch] = static_cast<int>(tracks);
      work.track_hit_rows.sizes[bunch] = hits;
    });
    const BunchHeader& header = work.bunches[bunch];
    if (header.is_given_up == 0) return;
    team.for_each(header.last_row - header.first_row, [&](int i) {
      Tally* tally = tally_of(work, bunch, header.first_row + i);
      if (tally != nullptr && work.slot[header.first_row + i] >= 0) atomic_add(tally->given_up, 1);
    });
  }
};

struct WriteTracks {
  static constexpr const char* kName = "WriteTracks";
  struct Shared {};
  Workspace work;

  /// A track joins the collision of the one before it if their t0 agree within errors.
  [[nodiscard]] HITWEAVE_FN bool begins_collision(int own) const {
    const ArcsInTime arcs{work};
    const Arc& arc = arcs[own];
    constexpr float kSigmas = 3;
    const float longest = work.model->cuts.collision_gap;
    for (int rank = own - 1; arcs.is_near(rank, arc, truncate(longest) + 1); --rank) {
      const Arc& other = arcs[rank];
      if (other.n_arcs == 0) continue;
      const float gap = to_float(static_cast<int>(arc.t0 - other.t0)) / kFineTicksPerNs;
      return gap > min(longest, kSigmas * sqrt(square(arc.sigma_t0) + square(other.sigma_t0)));
    }
    return true;
  }

  HITWEAVE_FN void write_track(int own, int row) const {
    const Arc& root = ArcsInTime{work}[own];
    const Arc& arc = work.arcs[root.speaker];
    const TrackColumns& out = work.tracks;
    const float gev_per_cm = work.model->gev_per_cm;
    const ArcFit& fit = fit_of(work, arc, root.hypothesis);
    const bool has_z = arc.n_stereo > 0;
    const bool is_fitted[kParameters]{true, true, gev_per_cm != 0.0F, has_z, has_z};
    // The doubt is correlated with nothing else.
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
    out.t0[row] = t0_of(root);
    out.collision[row] = is_stream(work) && begins_collision(own) ? 1 : 0;
    out.sigma_t0[row] = root.sigma_t0;
    out.chi2[row] = fit.chi2;
    out.ndf[row] = static_cast<std::uint8_t>(fit.ndf);
    out.vertex[row] = static_cast<std::uint8_t>(fit.is_tied ? (has_z ? 2 : 1) : 0);
    out.n_arcs[row] = static_cast<std::uint8_t>(min(root.n_arcs, 0xFF));
    out.n_hits[row] = root.n_track_hits;
    out.n_stereo_hits[row] = root.n_track_stereo;
  }

  template <class Team>
  HITWEAVE_FN void write_hits(const Team& team, int own, int row, std::int64_t first_hit) const {
    for_arcs_of(ArcsInTime{work}, own, [&](const Arc& arc) {
      const int* rows = work.entries.row + work.bunches[arc.bunch].first_entry;
      team.for_each(arc.n_hits, [&](int i) {
        const ArcHit hit = work.arc_hits[arc.first_hit + i];
        work.track_hits.hit[row + i] = first_hit + rows[hit.entry];
        work.track_hits.residual[row + i] = (1 / kResidualStepsPerCm) * to_float(hit.residual);
      });
      row += arc.n_hits;
    });
  }

  HITWEAVE_FN void write_event(int event) const {
    const Input& input = work.input;
    const auto own_rows = [&](int tile) { return min(tile * compute::kTileRows, input.n_hits); };
    work.events.status[event] = work.tallies[event].status;
    work.events.n_hits[event] = is_stream(work)
                                    ? own_rows(input.place.last_own_tile) - own_rows(input.place.first_own_tile)
                                    : work.bunches[event].last_row - work.bunches[event].first_row;
    work.events.n_tracks[event] = is_stream(work) ? *work.track_rows.total : work.track_rows.sizes[event];
    for (int reason = 0; reason < kReasons; ++reason)
      work.events.set_aside[reason][event] = work.tallies[event].set_aside[reason];
    work.events.n_given_up[event] = work.tallies[event].given_up;
    const int next_bunch = is_stream(work) ? work.n_bunches : event + 1;
    work.tracks.event_offsets[event + 1] = work.track_rows.starts[next_bunch];
    work.track_hits.event_offsets[event + 1] = work.track_hit_rows.starts[next_bunch];
    if (event == 0) work.tracks.event_offsets[0] = work.track_hits.event_offsets[0] = 0;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int bunch) const {
    const ArcsInTime arcs{work};
    const int first = work.arc_rows.starts[bunch];
    const std::int64_t first_hit = is_stream(work) ? work.input.place.first_row : -work.bunches[bunch].first_row;
    team.compact(
        work.arc_rows.sizes[bunch], [&](int i) { return is_reported(work, arcs[first + i]); },
        [&](int i, int track) { write_track(first + i, work.track_rows.starts[bunch] + track); });
    for (int own = first; own < first + work.arc_rows.sizes[bunch] && work.track_hits.hit != nullptr; ++own) {
      if (is_reported(work, arcs[own]))
        write_hits(team, own, work.track_hit_rows.starts[bunch] + arcs[own].place, first_hit);
    }
    if (bunch < work.input.n_events) team.once([&] { write_event(bunch); });
  }
};

}  // namespace hitweave::stt::inline HITWEAVE_TARGET_NAMESPACE
