#pragma once

#include "detectors/straws/kernels/residuals.hpp"
#include "detectors/straws/kernels/sort_hits.hpp"
#include "detectors/straws/planes/kernels/line.hpp"
#include "detectors/straws/planes/kernels/write_tracks.hpp"
#include "math/arc_tangent.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Lists each track's hits, and the other straws that it crosses, layer by layer.
struct ListCrossings {
  static constexpr const char* kName = "Residuals";
  struct Shared {};
  Workspace work;

  [[nodiscard]] HITWEAVE_FN int straw_of(const Event& event, int hit) const {
    return rank_in(work.entry_of_row[event.offset + work.rows[event.offset + hit]]);
  }

  /// `used` are the track's hits in this layer.
  HITWEAVE_FN void list_layer(const Event& event, const Track& track, int index, const TrackHit* used, int n_used,
                              CrossingList& list) const {
    const Model& model = *work.model;
    const Layer& layer = model.layers[index];
    const Passage<float> passage(layer, track.line);
    const float v = passage.v(layer, track.line);
    const float secant = passage.secant();
    const float angle = math::arc_tangent(passage.slope, 1.0F);
    float slopes[kParameters];
    passage.derive(layer, slopes);
    const float track_variance = max(physics::between(covariance_of(track), slopes, slopes), 0.0F) / square(secant);
    const auto distance_of = [&](int straw) {
      return (passage.u - wire_u(work.straws[straw], v, passage.slope)) / secant;
    };
    const auto add = [&](int straw, int hit, float side, bool is_on_track) {
      const float radius = hit == kSilent ? 0.0F : event.hits[hit].radius;
      const int name = hit == kSilent ? kSilent : work.rows[event.offset + hit];
      list.add(unbiased({name, straw, is_on_track, radius, distance_of(straw), side, 0.0F, v, angle},
                        square(evaluate(model.kinds[layer.kind].sigma_of_radius, radius)), track_variance));
    };
    for (int i = 0; i < n_used; ++i) add(straw_of(event, used[i].hit), used[i].hit, to_float(used[i].side), true);

    const float reach = layer.reach * secant;
    const int end = model.first_straw[index + 1];
    for (int straw = first_beyond(work.straws, model.first_straw[index], end, passage.u - reach);
         straw < end && work.straws[straw].u < passage.u + reach; ++straw) {
      const Straw& own = work.straws[straw];
      bool is_new = abs(distance_of(straw)) < layer.radius && v > own.v_low && v < own.v_high;
      for (int i = 0; i < n_used; ++i) is_new = is_new && straw_of(event, used[i].hit) != straw;
      if (!is_new) continue;
      int hit = kSilent;
      for (int i = event.first_hit[index]; i < event.first_hit[index + 1]; ++i)
        hit = straw_of(event, i) == straw ? i : hit;
      add(straw, hit, copy_sign(1.0F, distance_of(straw)), false);
    }
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const Track* tracks = work.found + event.first_track();
    team.scan(
        work.track_rows.sizes[index], [&](int track) { return tracks[track].n_hits; },
        [&](int track, int before) {
          const HitSpan span{work.track_hit_rows.starts[index] + before, tracks[track].n_hits};
          const TrackHit* used = work.found_hits + event.first_track_hit() + before;
          work.residuals.spans[work.track_rows.starts[index] + track] = span;
          CrossingList list(work.residuals, span);
          for (int layer = 0, next = 0; layer < work.n_layers; ++layer) {
            const int first = next;
            while (next < span.count && used[next].hit < event.first_hit[layer + 1]) ++next;
            list_layer(event, tracks[track], layer, used + first, next - first, list);
          }
          list.close();
        });
  }
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
