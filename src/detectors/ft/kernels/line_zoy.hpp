#pragma once

#include "detectors/ft/kernels/line_zox.hpp"
#include "detectors/ft/kernels/road.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN Prior stereo_prior(const Model& model, int station) {
  constexpr float kBeyondStraws = 1.5F;  // times the straws' half length
  return {kBeyondStraws * model.views[2 * station + kStereo].y_reach, model.cuts.y_slope_reach,
          1.0F / model.stations[station].z};
}

HITWEAVE_FN float least_stereo_score(const Model& model) {
  constexpr float kAllowedShortfall = 0.75F;  // in hits: none is exactly on the line
  return to_float(model.cuts.min_view_hits) - kAllowedShortfall;
}

/// Gives each ZOX line its ZOY projection from the stereo wires that cross its plane. Tracks above
/// one another share a ZOX line, so a line yields a segment for every ZOY line that it has hits for.
template <class Form>
struct LineZOY : Form {
  static constexpr const char* kName = "LineZOY";
  static constexpr int kRegisters = 80;
  using Shared = typename Form::Memory;
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    const Event event(work, event_of(group));
    const Model& model = event.model;
    const int station = outer_station_of(group);
    const AxialLine* lines = work.kept_lines + event.first_segment(station);
    Segment* segments = event.segments(station);
    const Prior prior = stereo_prior(model, station);
    const float least_score = least_stereo_score(model);

    int n_segments = 0;
    for (int i = 0; i < event.counts.kept_lines[station]; ++i) {
      const AxialLine& zox = lines[i];
      const Guess guess = zox.guess;
      const Road road(team, shared, event, station, kStereo, guess, prior);
      for (int left = road.size(); left >= model.cuts.min_view_hits;) {
        const Line line = road.best_line(team, Anchors::any_two);
        if (!(line.score > least_score)) break;
        if (n_segments == event.segment_room(station)) {
          event.give_up(team);
          break;
        }
        Segment& segment = segments[n_segments];
        const Taken taken = road.take_hits(team, line, segment.links + kViewLayers);
        if (taken.free < model.cuts.min_view_hits - 1) break;
        left -= taken.free;
        ++n_segments;
        team.for_each(kViewLayers, [&](int layer) {
          segment.links[layer] = zox.links[layer];
          const int link = segment.links[kViewLayers + layer];
          if (link != kNoLink && line.score > kSureLine) event.hits.weight[hit_of(link)] = kClaimed;
        });
        team.once([&] {
          segment.guess = moved(guess, kStereo, line);
          segment.slope_error[kAxial] = zox.slope_error;
          segment.slope_error[kStereo] = line.slope_error;
          segment.score = zox.score + line.score;
          segment.n_hits = zox.n_hits + taken.layers;
          segment.best_match = ~0U;
        });
      }
    }
    team.once([&] { event.counts.segments[station] = n_segments; });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
