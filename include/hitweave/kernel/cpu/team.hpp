#pragma once

#include <cstdint>

#include "hitweave/kernel/kernel.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// A team of one CPU thread, which spends its SIMD lanes where a GPU spends threads.
/// simt_team.hpp documents the operations.
struct CpuTeam {
  template <class Body>
  HITWEAVE_FN void once(Body body) const {
    body();
  }

  template <class Body>
  HITWEAVE_FN void for_each(int count, Body body) const {
    for (int item = 0; item < count; ++item) body(item);
  }

  template <class Keep, class Body>
  HITWEAVE_FN void for_those(int count, Keep keep, Body body) const {
    compact(count, keep, [&](int item, int /*place*/) { body(item); });
  }

  template <class Body>
  HITWEAVE_FN void for_lanes(int count, Body body) const {
    for (int first = 0; first < count; first += kLanes) {
      const Ints items = count_from(first);
      body(items, items < count);
    }
  }

  template <class Term>
  [[nodiscard]] HITWEAVE_FN std::uint32_t sum(int count, Term term) const {
    std::uint32_t total = 0;
    for (int item = 0; item < count; ++item) total += static_cast<std::uint32_t>(term(item));
    return total;
  }

  template <class Size, class Place>
  HITWEAVE_FN int scan(int count, Size size, Place place) const {
    int total = 0;
    for (int item = 0; item < count; ++item) {
      const int own = size(item);
      place(item, total);
      total += own;
    }
    return total;
  }

  template <class Keep, class Place>
  HITWEAVE_FN int compact(int count, Keep keep, Place place) const {
    // Deciding for a run of items before placing any spares a mispredicted branch per item.
    constexpr int kRun = 64;
    int total = 0;
    for (int first = 0; first < count; first += kRun) {
      const int length = min(kRun, count - first);
      std::uint64_t kept = 0;
      for (int i = 0; i < length; ++i) kept |= static_cast<std::uint64_t>(keep(first + i)) << i;
      for (; kept != 0; kept &= kept - 1) place(first + __builtin_ctzll(kept), total++);
    }
    return total;
  }

  template <class Body>
  HITWEAVE_FN int pack(int count, int room, Body body) const {
    int total = 0;
    for_lanes(count, [&](Ints items, Mask live) {
      body(min(items, count - 1), [&](Mask wanted) {
        const Packer packer{wanted && live, min(total, room), live};
        total += count_true(packer.keep);
        return packer;
      });
    });
    return total;
  }

  template <class Bucket, class Place>
  HITWEAVE_FN void deal(int count, int* next, Bucket bucket, Place place) const {
    for (int item = 0; item < count; ++item) {
      const int own = bucket(item);
      if (own >= 0) place(item, next[own]++);
    }
  }

  template <int kValues, class Offer>
  [[nodiscard]] HITWEAVE_FN Best<kValues> best_of(int count, Offer offer) const {
    Best<kValues> best{0.0F, -1, {}};
    for (int first = 0; first < count; first += kLanes) {
      const Ints items = count_from(first);
      const Bid<kValues> bid = offer(min(items, count - 1));
      const Floats score = select(items < count, bid.score, Floats(0.0F));
      const float top = largest(score);
      if (!(top > best.score)) continue;
      const int lane = first_true(score >= top);
      best.score = top;
      best.item = first + lane;
      for (int i = 0; i < kValues; ++i) best.value[i] = lane_of(bid.value[i], lane);
    }
    return best;
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
