#pragma once

// Moves an event's tracks and vertices into their tables and into LHCb's frame, and gives each track its vertex.

#include "detectors/velo/tracks/buffers.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

struct WriteResults {
  static constexpr const char* kName = "WriteResults";
  static constexpr int kThreads = 128;
  struct Shared {};
  Workspace work;

  /// A track's vertex is the one to which it has the lowest chi2. If there is none, the beam line stands in.
  HITWEAVE_FN void attach_tracks(const Buffers& event, int count, int at, int row, Mask live) const {
    const States& states = event.states;
    const auto of = [&](const float* column) { return select(live, load(column + at), Floats(1.0F)); };
    const Floats x = of(states.x);
    const Floats y = of(states.y);
    const Floats z = of(states.z);
    const Floats tx = of(states.tx);
    const Floats ty = of(states.ty);
    const Floats var_x = of(states.var_x);
    const Floats twice_cov = 2.0F * of(states.cov_x_tx);
    const Floats var_tx = of(states.var_tx);
    const Floats squared_slope = sum_of_squares(tx, ty);
    Ints best = -1;
    Floats best_x = x;
    Floats best_y = y;
    Floats best_chi2 = sum_of_squares(x, y) / (var_x + square(work.beam.sigma));
    for (int i = 0; i < count; ++i) {
      const Vertex& vertex = event.vertices[i];
      const Floats step = vertex.z - z;
      const Floats dx = fused(tx, step, x) - vertex.x;
      const Floats dy = fused(ty, step, y) - vertex.y;
      const Floats of_track = max(fused(step, fused(step, var_tx, twice_cov), var_x), Floats(0.0F));
      const Floats chi2 = sum_of_squares(dx, dy) / (of_track + fused(squared_slope, vertex.var_z, vertex.var_x));
      const Mask is_better = i == 0 || chi2 < best_chi2;
      best = select(is_better, Ints(i), best);
      best_x = select(is_better, dx, best_x);
      best_y = select(is_better, dy, best_y);
      best_chi2 = select(is_better, chi2, best_chi2);
    }
    // The miss in the plane of the vertex, less its part along the track.
    const Floats along = fused(best_x, tx, best_y * ty);
    const Floats squared_ip = sum_of_squares(best_x, best_y) - square(along) / (1.0F + squared_slope);
    store_if(work.tracks.ip + row, live, sqrt(abs(squared_ip)));
    store_if(work.tracks.ip_chi2 + row, live, best_chi2);
    for_each_lane(live,
                  [&](int lane) { work.tracks.vertex[row + lane] = static_cast<std::int16_t>(lane_of(best, lane)); });
  }

  HITWEAVE_FN void write_tracks(const States& states, int at, int row, Mask live) const {
    const auto put = [&](float* column, Floats values) {
      if (column != nullptr) store_if(column + row, live, values);
    };
    const TrackColumns& out = work.tracks;
    const Beam& beam = work.beam;
    const Floats z = load(states.z + at);
    put(out.x, load(states.x + at) + fused(z, beam.tx, beam.x));
    put(out.y, load(states.y + at) + fused(z, beam.ty, beam.y));
    put(out.z, z);
    put(out.tx, load(states.tx + at) + beam.tx);
    put(out.ty, load(states.ty + at) + beam.ty);
    put(out.chi2, load(states.chi2 + at));
    put(work.covariances.var_x, load(states.var_x + at));
    put(work.covariances.cov_x_tx, load(states.cov_x_tx + at));
    put(work.covariances.var_tx, load(states.var_tx + at));
    // Spare lanes write where the next event will.
    store(out.n_hits + row, load(states.n_hits + at));
    store(out.is_backward + row, select(load(states.backward + at) > 0.0F, Ints(1), Ints(0)));
  }

  HITWEAVE_FN void write_vertex(const Vertex& own, int row) const {
    const VertexColumns& out = work.vertices;
    const Beam& beam = work.beam;
    out.x[row] = own.x + fused(own.z, beam.tx, beam.x);
    out.y[row] = own.y + fused(own.z, beam.ty, beam.y);
    out.z[row] = own.z;
    out.x_error[row] = sqrt(own.var_x);
    out.y_error[row] = sqrt(own.var_y);
    out.z_error[row] = sqrt(own.var_z);
    out.chi2[row] = own.chi2;
    out.n_tracks[row] = static_cast<std::int16_t>(truncate(own.tracks + 0.5F));
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Buffers event = buffers_of(work, index);
    const int n_vertices = work.events.n_vertices[index];
    team.for_lanes(work.events.n_tracks[index], [&](Ints items, Mask live) {
      const int at = first_lane(items);
      const int row = work.track_rows.starts[index] + at;
      attach_tracks(event, n_vertices, at, row, live);
      write_tracks(event.states, at, row, live);
    });
    if (work.track_hit != nullptr) {
      int* const out = work.track_hit + work.track_hit_rows.starts[index];
      team.for_each(work.n_track_hits[index], [&](int i) { out[i] = event.track_hits[i]; });
    }
    if (work.vertices.z != nullptr)
      team.for_each(n_vertices, [&](int i) { write_vertex(event.vertices[i], work.vertex_rows.starts[index] + i); });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
