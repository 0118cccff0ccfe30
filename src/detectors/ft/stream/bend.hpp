#pragma once

#include "detectors/ft/kernels/bends.hpp"
#include "detectors/ft/kernels/candidate.hpp"
#include "detectors/ft/stream/doublets.hpp"
#include "detectors/ft/stream/flight.hpp"

namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE {

/// Finds a segment's q/p. Each axial doublet in FT34 implies one, and with it a slope, at which its two drift circles
/// have to agree for the segment's t0. The q/p that most such doublets agree on is taken.
struct Bend {
  static constexpr const char* kName = "Bend";
  static constexpr int kThreads = kViewLayers;
  static constexpr int kRegisters = 80;
  static constexpr int kPerDoubleLayer = 4;
  static constexpr int kRoom = kPerDoubleLayer * kDoubleLayers;
  struct alignas(4 * sizeof(float)) Point {
    float u, dz, kick, trust;
  };
  struct Shared : Window::Memory {
    Point of_layer[kDoubleLayers][kPerDoubleLayer];
    Point points[kRoom];
  };
  Workspace work;

  /// Returns how many.
  HITWEAVE_FN int find_points(const Window& window, const Trail& trail, const Arrival<float>& straight,
                              int double_layer, Point* points) const {
    constexpr float kShareOfTurn = 0.12F;  // by which a parabola gets the slope wrong
    constexpr float kFlightNs = 0.8F;      // for each (q/p)^2: what a mix of pions and protons takes longer
    constexpr float kSlowestQop = 2;
    constexpr float kGateTolerances = 1.5F;
    constexpr float kStraightRadii = 4;  // the reach without a field
    const Model& model = *work.model;
    const View& view = model.views[2 * kFt34 + kAxial];
    const float stretch = path_per_z(straight.track.sx, straight.track.sy);
    const float tx = straight.track.sx * stretch;
    const int layer = 2 * double_layer;
    const float gap = view.dz[layer + 1] - view.dz[layer];
    const float dz = view.dz[layer] + 0.5F * gap;
    const float kick = 0.5F * (view.kick[layer] + view.kick[layer + 1]);
    const float x = fused(tx, dz, straight.track.x);
    const float lever = fused(dz, straight.sx_per_qop - kick, straight.x_per_qop);
    const float per_lever = lever / (square(lever) + square(kFaintKick * model.stations[kFt34].z));
    const float turn_per_qop = straight.sx_per_qop - 2.0F * kick;
    const float reach = abs(lever) * model.cuts.max_qop + kStraightRadii * model.straw_radius;
    int count = 0;
    doublets_near(window, kStationLayers + layer, x, reach, [&](const Doublet& doublet) {
      const float qop = (doublet.u + 0.5F * doublet.across - x) * per_lever;
      const float turn = qop * turn_per_qop;
      const float slope = tx + turn;
      const float secant = sqrt(fused(slope, slope, 1.0F));
      const float flight =
          copy_sign(kFlightNs, to_float(kFt34 - trail.station)) * min(square(qop), square(kSlowestQop));
      const Doublet::Passing passing = doublet.passing(model, trail.t0 + flight, slope * gap, secant);
      const float gate = kGateTolerances * model.cuts.line_tolerance * secant + kShareOfTurn * abs(turn * gap);
      if (passing.miss < gate && count < kPerDoubleLayer)
        points[count++] = {passing.u, dz, kick, 1.0F - 0.5F * square(passing.miss / gate)};
    });
    return count;
  }

  HITWEAVE_FN static Bid<6> votes_for(const BendsToFt34& bends, const Point* points, int count, Ints index) {
    // How well the arc is known, and by how much a slow track needs more doublets that agree.
    constexpr float kWidthCm = 0.25F;
    constexpr float kWidthPerQop = 0.25F;
    constexpr float kVotesPerQop = 0.02F;
    const Quartet own = gather_quartets(points, index);
    const Arrival<Floats> arrival = bends.through(own.a, own.b, own.c);
    const Arc arc(arrival.track);
    const Floats per_width = 1.0F / fused(Floats(kWidthPerQop), abs(arrival.track.qop), Floats(kWidthCm));
    Floats votes = -kVotesPerQop * abs(arrival.track.qop);
    for (int i = 0; i < count; ++i) {
      const Floats off = (arc.at(points[i].dz, points[i].kick) - points[i].u) * per_width;
      votes += points[i].trust * max(less_product(1.0F, off, off), Floats(0.0F));
    }
    return bid_for(arrival, votes);
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int item) const {
    constexpr float kReachCm = 0.4F;
    constexpr float kReachPerQop = 0.3F;
    const Model& model = *work.model;
    Trail& trail = work.trails[item];
    Candidate& candidate = trail.candidate;
    Window window(work, trail.pivot);
    window.begin_at(trail.t0);
    const BendsToFt34 bends(work, trail.station, candidate.at[trail.station]);
    team.for_each(kDoubleLayers, [&](int i) {
      shared.count[i] = find_points(window, trail, bends.straight(), i, shared.of_layer[i]);
    });
    const int count = team.scan(
        kDoubleLayers, [&](int i) { return shared.count[i]; },
        [&](int i, int before) {
          for (int point = 0; point < shared.count[i]; ++point)
            shared.points[before + point] = shared.of_layer[i][point];
        });
    const Best<6> best =
        team.template best_of<6>(count, [&](Ints index) { return votes_for(bends, shared.points, count, index); });
    if (best.item < 0) return;
    team.once([&] {
      aim_at_ft34(model, trail.station, trail.slope_errors, best, fused(kReachPerQop, abs(best.value[4]), kReachCm),
                  candidate);
      time_flight(model, trail);
    });
    window.begin_at(arrival_at(model, trail, kFt34, 0.0F));
    follow_both_views(team, shared, window, candidate, kFt34);
  }
};

}  // namespace hitweave::ft::stream::inline HITWEAVE_TARGET_NAMESPACE
