#pragma once

#include <cstdint>

#include "detectors/ft/kernels/event.hpp"
#include "detectors/straws/kernels/sort_hits.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// The Forward Tracker's part in the sort. Its layers go by slot.
struct HitsBySlot {
  Workspace work;

  HITWEAVE_FN static int layers() { return kLayers; }
  HITWEAVE_FN static int why_unusable(int /*row*/) { return straws::kBadValue; }
  [[nodiscard]] HITWEAVE_FN std::uint16_t* sorted_rows() const { return work.hits.row; }

  HITWEAVE_FN void begin(int event) const {
    work.counts[event] = {};
    if (event != 0) return;
    *work.n_fits = 0;
    work.stations.heavy[work.stations.limit] = work.matched.heavy[work.matched.limit] =
        work.seeded.heavy[work.seeded.limit] = 0;
  }

  /// The drift radius of an input row, or a negative number if its value is unusable.
  [[nodiscard]] HITWEAVE_FN float radius_of(int row, int entry) const {
    const Model& model = *work.model;
    const float value = work.input.measurement[row];
    if (!work.input.measures_time) return value >= 0.0F && value <= model.max_radius ? abs(value) : -1.0F;
    return straws::radius_after(model.radius_of_time, value - work.time_offsets[straws::rank_in(entry)]);
  }

  HITWEAVE_FN void fill(int hit, int row, int entry) const {
    const Straw straw = work.straws[straws::rank_in(entry)];
    const int slot = straws::layer_in(entry);
    const HitValues own{straw.u, work.model->views[slot >> 3].dz[slot & 7], 1.0F, work.radius_of_row[row]};
    const EventHits hits(work.hits, 0);
    hits.u[hit] = own.u;
    hits.radius[hit] = own.radius;
    hits.dz[hit] = own.dz;
    hits.weight[hit] = own.weight;
    hits.slot[hit] = slot;
    hits.y_span[hit] = straw.y_span;
  }
};

using SortHits = straws::SortHitsOf<HitsBySlot>;

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
