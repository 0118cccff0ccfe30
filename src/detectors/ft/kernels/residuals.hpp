#pragma once

#include <cstdint>

#include "detectors/ft/kernels/event.hpp"
#include "detectors/ft/kernels/fit_slot.hpp"
#include "detectors/straws/kernels/residuals.hpp"
#include "detectors/straws/kernels/sort_hits.hpp"
#include "math/arc_tangent.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// A straw's hit, or that it had none.
struct Answer {
  int straw;  // its rank
  std::int64_t hit;
  float radius;
};

/// A fitted track in one layer.
class InLayer {
 public:
  HITWEAVE_FN InLayer(const Tracker& work, int fit, int slot) : work_(work), fit_(work, fit), slot_(slot) {
    FitBlock::Crossing& crossing = fit_.block.crossings[slot];
    const FitErrors& errors = errors_of(work, fit);
    const float tilt = work.model->views[slot / kViewLayers].tilt[slot % kViewLayers];
    const float stretch = sqrt(fused(tilt, tilt, 1.0F));
    u_ = fit_(crossing.u);
    y_ = fit_(crossing.y);
    secant_ = fit_(crossing.secant);
    variance_ = errors.variance[slot][fit_.lane] / square(secant_);
    along_ = fused(y_, stretch, u_ * tilt / stretch);
    angle_ = math::arc_tangent(errors.slope[slot][fit_.lane], stretch);
  }

  [[nodiscard]] HITWEAVE_FN straws::Crossing crossing(const Answer& answer, bool is_on_track) const {
    const float wire = work_.straws[answer.straw].u;
    const float distance = (u_ - wire) / secant_;
    // The fit took a layer's only hit on the side of the first fit's track.
    FitBlock::Measurement& measured = fit_.block.measured[slot_];
    const float side = copy_sign(1.0F, is_on_track && fit_(measured.wire) == wire ? fit_(measured.drift) : distance);
    return straws::unbiased(
        {answer.hit, answer.straw, is_on_track, answer.radius, distance, side, 0.0F, along_, angle_},
        square(evaluate(work_.model->sigma_of_radius, answer.radius)), variance_);
  }

  /// Runs `visit(rank)` for the straws that the track goes through.
  template <class Visit>
  HITWEAVE_FN void for_crossed(Visit visit) const {
    const float reach = work_.model->straw_radius * secant_;
    const int end = work_.model->first_straw[slot_ + 1];
    int straw = straws::first_beyond(work_.straws, work_.model->first_straw[slot_], end, u_ - reach);
    for (; straw < end && work_.straws[straw].u < u_ + reach; ++straw) {
      const int span = work_.straws[straw].y_span;
      if (y_ > to_float((span & 0xFFFF) - kYBias) * kYStep && y_ < to_float(span >> 16) * kYStep) visit(straw);
    }
  }

 private:
  const Tracker& work_;
  FitSlot fit_;
  int slot_;
  float u_, y_, secant_, variance_, along_, angle_;
};

/// Lists a track's crossings in the stations where it has hits. `of_track(i)` is the answer of its hit i, and
/// `in_straw(slot, rank)` that of any straw.
template <class OfTrack, class InStraw>
HITWEAVE_FN void list_crossings(const Tracker& work, int fit, int first_hit, OfTrack of_track, InStraw in_straw) {
  const int n_hits = work.fit_hits[fit].count;
  const int* first_straw = work.model->first_straw;
  straws::CrossingList list(work.residuals, {first_hit, n_hits});
  const auto is_before = [&](int hit, int slot) { return hit < n_hits && of_track(hit).straw < first_straw[slot]; };
  for (int slot = 0, next = 0; slot < kLayers; ++slot) {
    if (slot % kStationLayers == 0 && !is_before(next, slot + kStationLayers)) {
      slot += kStationLayers - 1;
      continue;
    }
    const InLayer layer(work, fit, slot);
    const int first = next;
    for (; is_before(next, slot + 1); ++next) list.add(layer.crossing(of_track(next), true));
    layer.for_crossed([&](int straw) {
      for (int hit = first; hit < next; ++hit) {
        if (of_track(hit).straw == straw) return;
      }
      list.add(layer.crossing(in_straw(slot, straw), false));
    });
  }
  list.close();
}

struct EventResiduals {
  static constexpr const char* kName = "Residuals";
  struct Shared {};
  Workspace work;

  [[nodiscard]] HITWEAVE_FN Answer answer_of(const Event& event, int hit) const {
    const int row = event.hits.row[hit];
    const std::int64_t* names = work.input.row_names;
    return {straws::rank_in(work.entry_of_row[event.offset + row]), names != nullptr ? names[event.offset + row] : row,
            event.hits.radius[hit]};
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Event event(work, index);
    const int* fits = work.fit_of_track + event.counts.first_fit;
    const auto in_straw = [&](int slot, int straw) -> Answer {
      for (int hit = event.first_hit[slot]; hit < event.first_hit[slot + 1]; ++hit) {
        if (answer_of(event, hit).straw == straw) return answer_of(event, hit);
      }
      return {straw, straws::kSilent, 0.0F};
    };
    team.scan(
        work.track_rows.sizes[index], [&](int track) { return work.fit_hits[fits[track]].count; },
        [&](int track, int before) {
          const TrackHits& hits = work.fit_hits[fits[track]];
          const int first_hit = work.track_hit_rows.starts[index] + before;
          work.residuals.spans[work.track_rows.starts[index] + track] = {first_hit, hits.count};
          list_crossings(
              work, fits[track], first_hit, [&](int i) { return answer_of(event, hits.hit[i]); }, in_straw);
        });
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
