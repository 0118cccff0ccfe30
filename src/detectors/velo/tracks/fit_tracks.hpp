#pragma once

// A Kalman filter for straight tracks, which runs from the far end of each toward the beam line.

#include "detectors/velo/tracks/choose.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

/// The RF foil lies before the first hit, and makes the variance of the last kink this much larger than a station's.
inline constexpr float kFoilFactor = 1.5F;

/// The momentum that the slope suggests counts as so many degrees of freedom against the track's own chi2.
inline constexpr float kPriorDegrees = 4.0F;

/// Tracks that are all but parallel to the beam get their state no further than this from their first hit.
inline constexpr float kLongestFlightMm = 2000.0F;

/// x and y have the same errors, so one covariance serves both.
struct Filter {
  Floats x, y, z, tx, ty, var_x, cov_x_tx, var_tx, chi2;

  HITWEAVE_FN void move_to(Floats to_z, Floats kink) {
    const Floats step = to_z - z;
    var_tx += kink;
    x = fused(tx, step, x);
    y = fused(ty, step, y);
    z = to_z;
    var_x = fused(step, fused(step, var_tx, 2.0F * cov_x_tx), var_x);
    cov_x_tx = fused(step, var_tx, cov_x_tx);
  }

  HITWEAVE_FN void update(const Hits& hit) {
    const float hit_variance = square(kHitSigmaMm);
    const Floats weight = 1.0F / (var_x + hit_variance);
    const Floats residual_x = hit.x - x;
    const Floats residual_y = hit.y - y;
    const Floats gain_x = var_x * weight;
    const Floats gain_tx = cov_x_tx * weight;
    add_product(x, gain_x, residual_x);
    add_product(y, gain_x, residual_y);
    add_product(tx, gain_tx, residual_x);
    add_product(ty, gain_tx, residual_y);
    add_product(chi2, sum_of_squares(residual_x, residual_y), weight);
    subtract_product(var_tx, gain_tx, cov_x_tx);
    var_x = gain_x * hit_variance;
    cov_x_tx = gain_tx * hit_variance;
  }
};

HITWEAVE_FN Filter filter_from(const Hits& first, const Hits& second) {
  const Floats per_z = 1.0F / copy_sign(max(abs(second.z - first.z), Floats(kLeastTwinStepMm)), second.z - first.z);
  const float hit_variance = square(kHitSigmaMm);
  return {second.x,
          second.y,
          second.z,
          (second.x - first.x) * per_z,
          (second.y - first.y) * per_z,
          hit_variance,
          hit_variance * per_z,
          2 * hit_variance * square(per_z),
          0.0F};
}

HITWEAVE_FN Filter either_of(Mask mask, const Filter& yes, const Filter& no) {
  const auto either = [&](Floats Filter::*member) { return select(mask, yes.*member, no.*member); };
  return {either(&Filter::x),        either(&Filter::y),      either(&Filter::z),
          either(&Filter::tx),       either(&Filter::ty),     either(&Filter::var_x),
          either(&Filter::cov_x_tx), either(&Filter::var_tx), either(&Filter::chi2)};
}

/// From a point of a line to where that is nearest to the beam line, in z.
HITWEAVE_FN Floats step_to_beam(Floats x, Floats y, Floats tx, Floats ty) {
  return clamp(-fused(x, tx, y * ty) / (sum_of_squares(tx, ty) + 1e-12F), -kLongestFlightMm, kLongestFlightMm);
}

class TrackFit {
 public:
  HITWEAVE_FN TrackFit(const Buffers& event, int* lists) : event_(event), lists_(lists) {}

  /// Writes the states and the lists of hits, and returns how many hits those have.
  template <class Team>
  HITWEAVE_FN int fit_all(const Team& team, int n_tracks) const {
    const Buffers& event = event_;
    int* const begins = event.end_hits;
    const int n_hits = team.scan(
        n_tracks, [&](int track) { return count_hits(event.candidates[event.tracks[track]]); },
        [&](int track, int begin) {
          begins[track] = begin;
          event.states.n_hits[track] = count_hits(event.candidates[event.tracks[track]]);
          list_hits(event.candidates[event.tracks[track]], event.hits, lists_ + begin);
        });
    team.for_lanes(n_tracks, [&](Ints items, Mask live) {
      const int at = first_lane(items);
      const int* counts = event.states.n_hits + at;
      fit(select(live, load(begins + at), Ints(begins[at])), select(live, load(counts), Ints(*counts)), at);
    });
    return n_hits;
  }

 private:
  /// In the order of z.
  HITWEAVE_FN static void list_hits(const Candidate& track, const Hit* hits, int* list) {
    int count = 0;
    for_each_hit(track, [&](int hit) { list[count++] = hit; });
    for (int i = count_bits(track.stations); i < count; ++i) {
      const int twin = list[i];
      int place = i;
      for (; place > 0 && hits[list[place - 1]].z > hits[twin].z; --place) list[place] = list[place - 1];
      list[place] = twin;
    }
  }

  HITWEAVE_FN void fit(Ints begin, Ints count, int at) const {
    const auto hit_at = [&](Ints place) { return gather_hits(event_.hits, gather(lists_, begin + place)); };
    const Hits first = hit_at(0);
    const Line chord = line_through(first, hit_at(count - 1));
    const Mask is_backward = step_to_beam(chord.x, chord.y, chord.tx, chord.ty) > -0.5F * chord.lever;
    const auto from_far_end = [&](Ints i) { return hit_at(select(is_backward, i, count - 1 - i)); };
    const Floats kink = kink_variance(chord.squared_slope());
    Filter filter = filter_from(from_far_end(0), from_far_end(1));
    Hits ahead = from_far_end(2);
    for (int i = 2; any(i < count); ++i) {
      // Reading a step ahead hides the wait for memory.
      const Hits hit = ahead;
      ahead = from_far_end(min(count - 1, Ints(i + 1)));
      Filter next = filter;
      next.move_to(hit.z, kink);
      next.update(hit);
      filter = either_of(i < count, next, filter);
    }

    // A large chi2 shows a soft track, which also scatters more on its way from the beam line.
    const Floats softness = (filter.chi2 + kPriorDegrees) / (to_float(2 * count - 4) + kPriorDegrees);
    const Floats path_factor = sqrt(1.0F + chord.squared_slope());
    filter.move_to(filter.z + step_to_beam(filter.x, filter.y, filter.tx, filter.ty),
                   kink * softness * path_factor * kFoilFactor);
    const States& out = event_.states;
    store(out.x + at, filter.x);
    store(out.y + at, filter.y);
    store(out.z + at, filter.z);
    store(out.tx + at, filter.tx);
    store(out.ty + at, filter.ty);
    store(out.var_x + at, filter.var_x * softness);
    store(out.cov_x_tx + at, filter.cov_x_tx * softness);
    store(out.var_tx + at, filter.var_tx * softness);
    store(out.chi2 + at, filter.chi2);
    store(out.backward + at, select(is_backward, Floats(1.0F), Floats(0.0F)));
  }

  const Buffers& event_;
  int* lists_;
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
