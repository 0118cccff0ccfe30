#pragma once

// The sorted hits from one of them on. A CPU's lanes want their values in columns, and a GPU's threads read a whole
// record at once. Both are used like arrays.

#include <cstdint>

#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

#if HITWEAVE_ON_GPU

template <float HitValues::*kMember>
struct HitColumn {
  HitValues* records;

  HITWEAVE_FN float& operator[](int hit) const { return records[hit].*kMember; }
  HITWEAVE_FN HitColumn operator+(int hits) const { return {records + hits}; }
  HITWEAVE_FN friend float load(HitColumn from) { return from[0]; }
  HITWEAVE_FN friend float gather(HitColumn from, int hit) { return from[hit]; }
};

template <float HitValues::*kMember>
HITWEAVE_FN HitColumn<kMember> hit_column(const SortedHits& all, int /*column*/) {
  return {all.values};
}

#else

template <float HitValues::*kMember>
using HitColumn = float*;

template <float HitValues::*kMember>
HITWEAVE_FN float* hit_column(const SortedHits& all, int column) {
  return reinterpret_cast<float*>(all.values) + std::int64_t{column} * all.room;
}

#endif

struct EventHits {
  HitColumn<&HitValues::u> u;
  HitColumn<&HitValues::radius> radius;
  HitColumn<&HitValues::dz> dz;
  HitColumn<&HitValues::weight> weight;
  int *slot, *y_span;
  std::uint16_t* row;

  HITWEAVE_FN EventHits(const SortedHits& all, int first)
      : u(hit_column<&HitValues::u>(all, 0) + first),
        radius(hit_column<&HitValues::radius>(all, 1) + first),
        dz(hit_column<&HitValues::dz>(all, 2) + first),
        weight(hit_column<&HitValues::weight>(all, 3) + first),
        slot(all.slot + first),
        y_span(all.y_span + first),
        row(all.row + first) {}
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
