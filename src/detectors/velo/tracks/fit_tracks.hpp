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

struct FitTracks {
  static constexpr const char* kName = "FitTracks";
  static constexpr int kThreads = 128;
  struct Shared {};
  Workspace work;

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

  HITWEAVE_FN void fit(const Hit* hits, const int* lists, Ints begin, Ints count, int row, Mask live) const {
    const auto hit_at = [&](Ints place) { return gather_hits(hits, gather(lists, begin + place)); };
    const Hits first = hit_at(0);
    const Line chord = line_through(first, hit_at(count - 1));
    const Mask is_backward = step_to_beam(chord.x, chord.y, chord.tx, chord.ty) > -0.5F * chord.lever;
    const auto from_far_end = [&](Ints i) { return hit_at(select(is_backward, i, count - 1 - i)); };
    const Floats kink = kink_variance(chord.squared_slope());
    Filter filter = filter_from(from_far_end(0), from_far_end(1));
    for (int i = 2; any(i < count); ++i) {
      const Hits hit = from_far_end(min(count - 1, Ints(i)));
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
    filter.var_x = filter.var_x * softness;
    filter.cov_x_tx = filter.cov_x_tx * softness;
    filter.var_tx = filter.var_tx * softness;
    write(filter, is_backward, row, live);
  }

  HITWEAVE_FN void write(const Filter& track, Mask is_backward, int row, Mask live) const {
    const auto put = [&](float* column, Floats values) {
      if (column != nullptr) store_if(column + row, live, values);
    };
    const States& states = work.states;
    put(states.x, track.x);
    put(states.y, track.y);
    put(states.z, track.z);
    put(states.tx, track.tx);
    put(states.ty, track.ty);
    put(states.var_x, track.var_x);
    put(states.cov_x_tx, track.cov_x_tx);
    put(states.var_tx, track.var_tx);
    put(states.backward, select(is_backward, Floats(1.0F), Floats(0.0F)));
    put(work.covariances.var_x, track.var_x);
    put(work.covariances.cov_x_tx, track.cov_x_tx);
    put(work.covariances.var_tx, track.var_tx);

    const TrackColumns& out = work.tracks;
    const Beam& beam = work.beam;
    put(out.x, track.x + fused(track.z, beam.tx, beam.x));
    put(out.y, track.y + fused(track.z, beam.ty, beam.y));
    put(out.z, track.z);
    put(out.tx, track.tx + beam.tx);
    put(out.ty, track.ty + beam.ty);
    put(out.chi2, track.chi2);
    store(out.is_backward + row, select(is_backward, Ints(1), Ints(0)));
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int index) const {
    const Buffers event = buffers_of(work, index);
    const int n_tracks = work.events.n_tracks[index];
    int* const lists = event.cells;
    int* const begins = event.links;
    int* const counts = event.twins;
    const int n_hits = team.scan(
        n_tracks, [&](int track) { return count_hits(event.tracks[track]); },
        [&](int track, int begin) {
          begins[track] = begin;
          counts[track] = count_hits(event.tracks[track]);
          list_hits(event.tracks[track], event.hits, lists + begin);
        });
    if (work.track_hit != nullptr)
      team.for_each(n_hits,
                    [&](int i) { work.track_hit[work.track_hit_rows.starts[index] + i] = event.row[lists[i]]; });
    team.for_lanes(n_tracks, [&](Ints items, Mask live) {
      const int at = first_lane(items);
      const int row = work.track_rows.starts[index] + at;
      const Ints count = select(live, load(counts + at), Ints(counts[0]));
      store(work.tracks.n_hits + row, count);
      fit(event.hits, lists, select(live, load(begins + at), Ints(0)), count, row, live);
    });
  }
};

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
