#pragma once

#include "detectors/panda/v0s/meeting.hpp"
#include "physics/units.hpp"

namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE {

/// Carries both tracks of each pair to where they meet, fits their vertex there, and keeps it if it may be a decay.
template <Kind kKind>
struct FitPairs {
  static constexpr const char* kName = "FitPairs";
  Workspace work;

  static constexpr float kBeyondFirstHitCm = 4;  // as a track may have picked up a hit before its start

  /// Returns the lanes in which the vertex comes before both tracks' hits.
  HITWEAVE_FN Mask bring_together(const Ints (&rows)[2], UncertainHelix& a, UncertainHelix& b) const {
    const WayBack& way = *work.way_back;
    if constexpr (kKind == kForward) {
      const ForwardDaughter first(work, rows[0]);
      const ForwardDaughter second(work, rows[1]);
      const Floats z = z_of_meeting(way, first.at_first_layer(), second.at_first_layer());
      a = first.at(z);
      b = second.at(z);
      return true;
    } else {
      const CentralDaughter second(work, rows[1]);
      const auto radius_of = [&](const Meeting& meeting) {
        return sqrt(
            sum_of_squares(meeting.helix[1].place[0] - work.target.x, meeting.helix[1].place[1] - work.target.y));
      };
      if constexpr (kKind == kMixed) {
        constexpr float kEvenFieldEndsCm = 115;
        const ForwardDaughter first(work, rows[0]);
        Upstream<Floats> upstream = first.at_first_layer();
        upstream.go_to(way, kEvenFieldEndsCm, nullptr);
        Helix inside = upstream.helix();
        inside.bending = copy_sign(Floats(1.0F), upstream.track.qop) * work.gev_per_cm;
        const Meeting meeting(inside, second.at_first_hit);
        a = first.at(meeting.helix[0].place[2]);
        b = second.back_by(meeting.path[1], radius_of(meeting));
        return meeting.path[1] < kBeyondFirstHitCm;
      } else {
        const CentralDaughter first(work, rows[0]);
        const Meeting meeting(first.at_first_hit, second.at_first_hit);
        a = first.back_by(meeting.path[0], radius_of(meeting));
        b = second.back_by(meeting.path[1], radius_of(meeting));
        return max(meeting.path[0], meeting.path[1]) < kBeyondFirstHitCm;
      }
    }
  }

  HITWEAVE_FN void operator()(Ints items, Mask live) const {
    constexpr float kMostSigmasBehind = 4;  // the target
    constexpr float kFarthestCm = 400;
    constexpr auto kPion = static_cast<float>(physics::kPionMassGev);
    constexpr auto kProton = static_cast<float>(physics::kProtonMassGev);
    const Pair* pairs = work.pairs[kKind];
    const Ints own = select(live, items, Ints(first_lane(items)));
    const Ints rows[2]{gather_member(pairs, pairs->rows[0], own), gather_member(pairs, pairs->rows[1], own)};
    UncertainHelix a;
    UncertainHelix b;
    const Mask is_before_hits = bring_together(rows, a, b);
    const physics::TwoTrackVertex<Floats> vertex(a, b, kLeastOpening);

    const Mask first_is_positive =
        (kKind == kCentral ? a.bending * work.gev_per_cm : gather(work.ft.parameter[4], rows[0])) > 0.0F;
    const physics::Estimate<Floats> proton_first = vertex.mass(kProton, kPion);
    const physics::Estimate<Floats> proton_second = vertex.mass(kPion, kProton);
    const auto either = [](Mask which, physics::Estimate<Floats> yes, physics::Estimate<Floats> no) {
      return physics::Estimate<Floats>{select(which, yes.value, no.value), select(which, yes.sigma, no.sigma)};
    };
    const physics::Estimate<Floats> masses[kParents]{either(first_is_positive, proton_first, proton_second),
                                                     either(first_is_positive, proton_second, proton_first),
                                                     vertex.mass(kPion, kPion)};
    const auto is_near = [&](Parent parent, double mass) {
      return abs(masses[parent].value - static_cast<float>(mass)) < work.mass_window;
    };

    constexpr float kTiny = 1e-12F;
    const physics::Vector3Of<Floats> momentum = physics::plus(Floats(1.0F), vertex.momentum[0], vertex.momentum[1]);
    const physics::Vector3Of<Floats> heading = physics::times(1.0F / sqrt(dot(momentum, momentum) + kTiny), momentum);
    const physics::Vector3Of<Floats> from_target{
        {vertex.place[0] - work.target.x, vertex.place[1] - work.target.y, vertex.place[2] - work.target.z}};
    const Floats flight = dot(heading, from_target);
    const Floats sigma_flight = vertex.sigma_along(heading);
    const Floats sigma_place[3]{vertex.sigma_along({{1.0F, 0.0F, 0.0F}}), vertex.sigma_along({{0.0F, 1.0F, 0.0F}}),
                                vertex.sigma_along({{0.0F, 0.0F, 1.0F}})};
    const Mask is_kept = is_before_hits && vertex.chi2 < work.max_chi2 && flight > -kMostSigmasBehind * sigma_flight &&
                         dot(from_target, from_target) < square(kFarthestCm) && sigma_flight < kFarthestCm &&
                         (is_near(kLambda, physics::kLambdaMassGev) || is_near(kAntiLambda, physics::kLambdaMassGev) ||
                          is_near(kKShort, physics::kKShortMassGev));

    for_each_lane(live, [&](int lane) {
      Vertex& out = work.vertices[pairs[first_lane(items) + lane].place];
      out.is_kept = (lane_bits(is_kept) >> lane & 1) != 0;
      if (!out.is_kept) return;
      HITWEAVE_UNROLLED
      for (int i = 0; i < 3; ++i) {
        out.place[i] = lane_of(vertex.place[i], lane);
        out.sigma_place[i] = lane_of(sigma_place[i], lane);
        out.momentum[i] = lane_of(momentum[i], lane);
        out.mass[i] = lane_of(masses[i].value, lane);
        out.sigma_mass[i] = lane_of(masses[i].sigma, lane);
      }
      out.chi2 = lane_of(vertex.chi2, lane);
      out.flight = lane_of(flight, lane);
      out.sigma_flight = lane_of(sigma_flight, lane);
    });
  }
};

}  // namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE
