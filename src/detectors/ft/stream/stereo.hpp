#pragma once

#include <cstdint>

#include "detectors/ft/kernels/line_zoy.hpp"
#include "detectors/ft/stream/lines.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Keeps the lines that have most of their hits to themselves, and gives each up to two lines in y.
struct Stereo {
  static constexpr const char* kName = "Stereo";
  static constexpr int kThreads = kViewLayers;
  struct Shared : Window::Memory {
    std::int16_t stereo_links[kViewLayers];
    int trail;
  };
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void begin_trail(const Team& team, Shared& shared, const Line& line, const ft::Line& in_y, int n_hits,
                               int turn) const {
    const int station = station_of(work, line.pivot);
    team.once([&] {
      Trail& trail = work.trails[shared.trail = atomic_add(work.counts->pass[pass].trails, 1)];
      Candidate& candidate = trail.candidate;
      trail.pivot = line.pivot;
      trail.station = station;
      trail.choice = turn;
      trail.t0 = line.t0;
      trail.slope_errors[kAxial] = line.slope_error;
      trail.slope_errors[kStereo] = in_y.slope_error;
      for (int& hits : candidate.n_hits) hits = 0;
      candidate.n_hits[station] = n_hits;
      candidate.at[station] = moved(line.guess, kStereo, in_y);
      candidate.score = line.score + in_y.score;
    });
    team.for_each(kViewLayers, [&](int layer) {
      std::int16_t* links = work.trails[shared.trail].candidate.links;
      for (int view = 0; view < kViews; ++view) links[view * kViewLayers + layer] = kNoLink;
      links[station * kStationLayers + layer] = line.links[layer];
      links[station * kStationLayers + kViewLayers + layer] = shared.stereo_links[layer];
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    const Model& model = *work.model;
    const Line& line = work.lines[item];
    if (line.score == 0.0F) return;
    Window window(work, line.pivot);
    const std::uint64_t claim = claim_of(work, pass, kOfLines, line.score, line.pivot, 0);
    // The low bits count all of the line's hits, and the high bits those that it has won.
    const std::uint32_t counts = team.sum(kViewLayers, [&](int layer) {
      const int link = line.links[layer];
      return link == kNoLink ? 0 : (work.claim[window.rows[hit_of(link)]] == claim ? 0x101 : 1);
    });
    const auto n_axial = static_cast<int>(counts & 0xFF);
    const auto won = static_cast<int>(counts >> 8);
    if (won < kHitsPerLine || 2 * won < n_axial) return;

    const int station = station_of(work, line.pivot);
    window.begin_at(line.t0);
    const Road<Window, Window::Memory> road(team, shared, window, station, kStereo, line.guess,
                                            stereo_prior(model, station));
    int left = road.size();
    for (int turn = 0; turn < kTrailsPerLine && left >= model.cuts.min_view_hits; ++turn) {
      // Hits of other collisions seldom agree in a double layer, but each on its own would make two anchors.
      constexpr int kFewHits = 14;
      constexpr float kSureScore = 5;
      ft::Line in_y = road.best_line(team, Anchors::doublets);
      if (turn == 0 && in_y.score < kSureScore && left <= kFewHits) in_y = road.best_line(team, Anchors::any_two);
      if (!(in_y.score > least_stereo_score(model))) return;
      const Taken taken = road.take_hits(team, in_y, shared.stereo_links);
      if (taken.free < model.cuts.min_view_hits - 1) return;
      left -= taken.free;
      begin_trail(team, shared, line, in_y, n_axial + taken.layers, turn);
    }
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
