#pragma once

#include "detectors/ft/kernels/road.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Hits on a line this good are claimed. Those on weaker lines stay free for others.
inline constexpr float kSureLine = 5.8F;

/// FT56 lies in the fringe field. A track from near the target tells its q/p by its slope, and that
/// is close enough for the little it bends here, even if it comes from somewhere else.
HITWEAVE_FN float likely_qop(const Model& model, int station, float x, float tx) {
  if (station == kFt12) return 0.0F;
  const Station& here = model.stations[station];
  const float tx_before = (x + tx * (model.z_bend - here.z)) / model.z_bend;
  const float turn = tx / sqrt(1.0F + tx * tx) - tx_before;
  return clamp(qop_of_turn(turn, here.kick - model.stations[kFt12].kick), -model.cuts.max_qop, model.cuts.max_qop);
}

/// Finds the ZOX projections of tracks in FT12 or FT56. Each axial hit that is on no line yet is a
/// seed. Its partner is the later hit whose wire-to-wire road holds the most wires, and the best
/// tangent in that road becomes a line. Any layer can seed, so missing outer layers lose nothing.
template <class Form>
struct LineZOX : Form {
  static constexpr const char* kName = "LineZOX";
  static constexpr int kTile = kLanes > 8 ? kLanes : 8;  // of partners
  struct Shared : Form::Memory {
    float tx[kTile], votes[kDoubleLayers][kTile];
  };
  Workspace work;

  template <class F>
  HITWEAVE_FN static F half_width(const Model& model, F tx) {
    return (kWireRoad * model.straw_radius) * (1.0F + 0.5F * tx * tx);
  }

  /// The best of a tile of partners. There are few, so on a GPU each has a thread for each double layer.
  template <class Team>
  HITWEAVE_FN static Best<1> vote(const Team& team, Shared& shared, const Event& event, const int* layers, int seed,
                                  int first, int count) {
    constexpr int kParts = kOnGpu ? kDoubleLayers : 1;
    const EventHits& hits = event.hits;
    team.for_lanes(kParts * count, [&](Ints items, Mask /*live*/) {
      const int part = first_lane(items) % kParts;
      const int at = first_lane(items) / kParts;
      const Floats tx = (load(hits.u + first + at) - hits.u[seed]) / (load(hits.dz + first + at) - hits.dz[seed]);
      const Floats x = hits.u[seed] - tx * hits.dz[seed];
      const Floats per_width = 1.0F / half_width(event.model, tx);
      if (part == 0) store(shared.tx + at, tx);
      for (int turn = 0; turn < kDoubleLayers / kParts; ++turn) {
        store(shared.votes[part + turn] + at,
              count_wires(hits, layers, part + turn, per_width, [&](int hit) { return fused(tx, hits.dz[hit], x); }));
      }
    });
    return team.template best_of<1>(count, [&](Ints items) {
      const Floats tx = load(shared.tx + first_lane(items));
      Floats votes = load(shared.votes[0] + first_lane(items));
      for (int pair = 1; pair < kDoubleLayers; ++pair) votes += load(shared.votes[pair] + first_lane(items));
      return Bid<1>{select(abs(tx) < event.model.cuts.max_slope, votes, Floats(0.0F)), {tx}};
    });
  }

  /// Partners in the last double layer come first. Nearer ones are tried if those leave layers empty.
  template <class Team>
  HITWEAVE_FN static Best<1> best_partner(const Team& team, Shared& shared, const Event& event, const int* layers,
                                          int seed) {
    Best<1> best{0.0F, -1, {}};
    for (int attempt = 0; attempt < 2 && best.score < kSureLine; ++attempt) {
      const int begin = layers[attempt == 0 ? kViewLayers - 2 : (event.hits.slot[seed] % kViewLayers | 1) + 1];
      const int end = layers[attempt == 0 ? kViewLayers : kViewLayers - 2];
      for (int first = begin; first < end; first += kTile) {
        const Best<1> found = vote(team, shared, event, layers, seed, first, min(kTile, end - first));
        if (found.score > best.score) best = found;
      }
    }
    return best;
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int group) const {
    const Event event(work, event_of(group));
    const Model& model = event.model;
    const int station = outer_station_of(group);
    const int* layers = event.layers(station, kAxial);
    AxialLine* lines = work.lines + event.first_segment(station);
    const float least_score = to_float(model.cuts.min_view_hits) - 1.0F;

    int n_lines = 0;
    const int seeds_end = layers[kViewLayers - 2];
    for (int i = layers[0];; ++i) {
      // In a loop of its own, so that the teams of a warp go on together.
      while (i < seeds_end && event.hits.weight[i] < 1.0F) ++i;
      if (i >= seeds_end) break;
      const Best<1> partner = best_partner(team, shared, event, layers, i);
      if (!(partner.score > least_score)) continue;

      const float tx = partner.value[0];
      const float x = event.hits.u[i] - tx * event.hits.dz[i];
      const Guess guess{x, 0.0F, tx, 0.0F, likely_qop(model, station, x, tx)};
      const Road road(team, shared, event, station, kAxial, guess, {half_width(model, tx), 1.0F, 0.0F});
      const Line line = road.best_line(team, Anchors::any_two);
      if (!(line.score > least_score)) continue;
      if (n_lines == event.segment_room(station)) {
        event.give_up(team);
        break;
      }

      AxialLine& found = lines[n_lines];
      const int n_hits = road.take_hits(team, line, found.links).layers;
      const std::uint32_t fresh = team.sum(kViewLayers, [&](int layer) {
        if (found.links[layer] == kNoLink) return false;
        float& weight = event.hits.weight[hit_of(found.links[layer])];
        const bool was_untried = weight == 1.0F;
        weight = min(weight, line.score > kSureLine ? kClaimed : kTried);
        return was_untried;
      });
      if (fresh == 0 || n_hits < model.cuts.min_view_hits) continue;
      team.once([&] {
        found.guess = moved(guess, kAxial, line);
        found.slope_error = line.slope_error;
        found.score = line.score;
        found.n_hits = static_cast<std::int16_t>(n_hits);
      });
      ++n_lines;
    }
    team.once([&] { event.counts.lines[station] = n_lines; });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
