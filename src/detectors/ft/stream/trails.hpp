#pragma once

#include <cstdint>

#include "detectors/ft/kernels/bends.hpp"
#include "detectors/ft/kernels/extend.hpp"
#include "detectors/ft/kernels/prepare_fits.hpp"
#include "detectors/ft/stream/doublets.hpp"
#include "detectors/ft/stream/flight.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Finds a segment's q/p. Each axial doublet in FT34 implies one, and with it a slope, at which its two drift circles
/// have to agree for the segment's t0. Those that do vote for each other.
struct Bend {
  static constexpr const char* kName = "Bend";
  static constexpr int kRoom = 16;
  Workspace work;

  struct Points {
    float u[kRoom + kLanes], dz[kRoom + kLanes], kick[kRoom + kLanes], trust[kRoom + kLanes];
    int count = 0;
  };

  HITWEAVE_FN void find_points(const Window& window, const Trail& trail, const Arrival<float>& straight,
                               Points& points) const {
    constexpr float kShareOfTurn = 0.12F;  // by which a parabola gets the slope wrong
    constexpr float kFlightNs = 0.8F;      // for each (q/p)^2: what a mix of pions and protons takes longer
    const Model& model = *work.model;
    const View& view = model.views[2 * kFt34 + kAxial];
    const float stretch = path_per_z(straight.track.sx, straight.track.sy);
    const float tx = straight.track.sx * stretch;
    for (int layer = 0; layer < kViewLayers; layer += 2) {
      const float gap = view.dz[layer + 1] - view.dz[layer];
      const float dz = view.dz[layer] + 0.5F * gap;
      const float kick = 0.5F * (view.kick[layer] + view.kick[layer + 1]);
      const float x = fused(tx, dz, straight.track.x);
      const float lever = fused(dz, straight.sx_per_qop - kick, straight.x_per_qop);
      const float per_lever = lever / (square(lever) + square(kFaintKick * model.stations[kFt34].z));
      const float turn_per_qop = straight.sx_per_qop - 2.0F * kick;
      const float reach = abs(lever) * model.cuts.max_qop + 4.0F * model.straw_radius;
      doublets_near(window, kStationLayers + layer, x, reach, [&](const Doublet& doublet) {
        const float qop = (doublet.u + 0.5F * doublet.across - x) * per_lever;
        const float turn = qop * turn_per_qop;
        const float slope = tx + turn;
        const float secant = sqrt(fused(slope, slope, 1.0F));
        const float flight = copy_sign(kFlightNs, to_float(kFt34 - trail.station)) * min(square(qop), 4.0F);
        const Doublet::Passing passing = doublet.passing(model, trail.t0 + flight, slope * gap, secant);
        const float gate = 1.5F * model.cuts.line_tolerance * secant + kShareOfTurn * abs(turn * gap);
        points.u[points.count] = passing.u;
        points.dz[points.count] = dz;
        points.kick[points.count] = kick;
        points.trust[points.count] = 1.0F - 0.5F * square(passing.miss / gate);
        points.count += static_cast<int>(passing.miss < gate) & static_cast<int>(points.count < kRoom);
      });
    }
  }

  HITWEAVE_FN void operator()(int item) const {
    constexpr float kWidthCm = 0.25F;
    constexpr float kWidthPerQop = 0.25F;
    const Model& model = *work.model;
    Trail& trail = work.trails[item];
    Candidate& candidate = trail.candidate;
    Window window(work, trail.pivot);
    window.begin_at(trail.t0);
    const BendsToFt34 bends(work, trail.station, candidate.at[trail.station]);
    Points points;
    find_points(window, trail, bends.straight(), points);

    const SoloTeam team;
    const Best<6> best = team.best_of<6>(points.count, [&](Ints index) {
      const auto own = [&](const float* column) { return look_up(column, kRoom, index); };
      const Arrival<Floats> arrival = bends.through(own(points.u), own(points.dz), own(points.kick));
      const Arc arc(arrival.track);
      const Floats per_width = 1.0F / fused(Floats(kWidthPerQop), abs(arrival.track.qop), Floats(kWidthCm));
      Floats votes = -0.02F * abs(arrival.track.qop);
      for (int i = 0; i < points.count; ++i) {
        const Floats off = (arc.at(points.dz[i], points.kick[i]) - points.u[i]) * per_width;
        votes += points.trust[i] * max(less_product(1.0F, off, off), Floats(0.0F));
      }
      return bid_for(arrival, votes);
    });
    if (best.item < 0) return;
    aim_at_ft34(model, trail.station, trail.slope_errors, best, 0.4F + 0.3F * abs(best.value[4]), candidate);
    time_flight(model, trail);
    window.begin_at(arrival_at(model, trail, kFt34, 0.0F));
    Road<Window>::Memory memory;
    for (int view = 0; view < 2; ++view) follow(team, memory, window, candidate, kFt34, view);
  }
};

/// Carries the trails that have reached FT34 into their third station, and claims all their hits.
struct Onward {
  static constexpr const char* kName = "Extend";
  Workspace work;
  int pass;

  HITWEAVE_FN void operator()(int item) const {
    Trail& trail = work.trails[item];
    Candidate& candidate = trail.candidate;
    if (candidate.n_hits[kFt34] < kLeastFt34Hits) return;
    const int to = kFt56 - trail.station;
    Window window(work, trail.pivot);
    window.begin_at(arrival_at(*work.model, trail, to, 0.0F));
    Road<Window>::Memory memory;
    Extend::extend(SoloTeam(), memory, window, candidate, trail.slope_errors, to);
    const std::uint64_t claim = trail.claim =
        claim_of(work, pass, kOfTrails, candidate.score, trail.pivot, trail.choice);
    for (const int link : candidate.links) {
      if (link != kNoLink) atomic_max(work.claim[window.rows[hit_of(link)]], claim);
    }
  }
};

/// Lists the trails for the fit that have enough hits to themselves.
struct Enlist {
  static constexpr const char* kName = "PrepareFits";
  static constexpr int kThreads = 16;
  struct Shared {
    int index;
  };
  Workspace work;
  int pass;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    constexpr int kHitsToBePicked = 4;  // that the roads have missed
    constexpr float kWithT0 = 1.4F;     // the error of t0 adds to the variance of each radius
    const Model& model = *work.model;
    const Trail& trail = work.trails[item];
    const Candidate& candidate = trail.candidate;
    if (candidate.n_hits[kFt34] < kLeastFt34Hits) return;
    const Window window(work, trail.pivot);
    const auto won = team.sum(kLayers, [&](int slot) {
      const int entry = hit_of(candidate.links[slot]);
      return entry >= 0 && work.claim[window.rows[entry]] == trail.claim && window.entries.weight[entry] > kClaimed;
    });
    if (static_cast<int>(won) < max(kHitsPerCandidate, model.cuts.min_track_hits - kHitsToBePicked)) return;

    team.once([&] {
      shared.index = atomic_add(work.counts->pass[pass].fits, 1);
      work.trail_of_fit[shared.index] = item;
      PrepareFits::seed_fit(work, candidate, FitSlot(work, shared.index));
    });
    const FitSlot fit(work, shared.index);
    team.for_each(kLayers, [&](int slot) {
      const int link = candidate.links[slot];
      const int entry = hit_of(max(link, 0));
      const float time =
          link == kNoLink ? 0.0F : window.time_of(entry) - arrival_at(model, trail, slot / kStationLayers, 0.0F);
      fit.measure(slot, link == kNoLink ? 0.0F : window.entries.u[entry],
                  max(drift_at(model, time).radius, 0.0F) * to_float((link & 1) * 2 - 1),
                  link == kNoLink ? 0.0F : kWithT0 * square(model.hit_sigma));
    });
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
