#pragma once

// Where a team keeps the hits and anchors of one road; see road.hpp. A CPU's lanes want columns. A GPU's threads want
// records, and small ones, because what its teams keep is taken from its cache.

#include <cstdint>
#include <type_traits>

#include "detectors/ft/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// A hit says that the line passes through v - r or v + r at t.
template <class F>
struct RoadHit {
  F t, v, r, weight;
};

/// A place where the line may touch a hit. Places are numbered, two for each hit: first v - r, and then v + r.
struct Anchor {
  Floats t, v;
};
HITWEAVE_FN Floats side_of_place(Ints place) { return to_float((place & 1) * 2 - 1); }

template <int kRoom, int kAnchors>
class RoadInColumns {
 public:
  [[nodiscard]] HITWEAVE_FN RoadHit<float> at(int i) const { return {t_[i], v_[i], r_[i], weight_[i]}; }
  [[nodiscard]] HITWEAVE_FN int layer_at(int i) const { return layer_[i]; }

  [[nodiscard]] HITWEAVE_FN RoadHit<Floats> from(int first) const {
    return {load(t_ + first), load(v_ + first), load(r_ + first), load(weight_ + first)};
  }
  [[nodiscard]] HITWEAVE_FN Ints layers_from(int first) const { return load(layer_ + first); }
  [[nodiscard]] HITWEAVE_FN Ints numbers_from(int first) const { return load(number_ + first); }
  HITWEAVE_FN void set_weights_from(int first, Floats weights) { store(weight_ + first, weights); }

  /// For lanes that hold a run of places, which a short stretch of each column serves.
  [[nodiscard]] HITWEAVE_FN RoadHit<Floats> of_places(Ints places) const {
    return {stretch(t_, places), stretch(v_, places), stretch(r_, places), stretch(weight_, places)};
  }
  [[nodiscard]] HITWEAVE_FN Ints layers_of_places(Ints places) const { return stretch(layer_, places); }

  /// `number` is the hit's among those of its event or bunch.
  HITWEAVE_FN void put(int i, const RoadHit<float>& hit, int layer, int number) {
    t_[i] = hit.t;
    v_[i] = hit.v;
    r_[i] = hit.r;
    weight_[i] = hit.weight;
    layer_[i] = layer;
    number_[i] = number;
  }
  HITWEAVE_FN void put(const Packer& append, const RoadHit<Floats>& hits, Ints layers, Ints numbers) {
    append(t_, hits.t);
    append(v_, hits.v);
    append(r_, hits.r);
    append(weight_, hits.weight);
    append(layer_, layers);
    append(number_, numbers);
  }

  HITWEAVE_FN void put_anchors(const Packer& append, Ints /*places*/, const Anchor& anchors, Ints layers) {
    append(anchor_t_, anchors.t);
    append(anchor_v_, anchors.v);
    append(anchor_layer_, layers);
  }
  /// `which` counts within the `count` anchors from `first` on.
  [[nodiscard]] HITWEAVE_FN Anchor anchors(int first, int count, Ints which) const {
    return {look_up(anchor_t_ + first, count, which), look_up(anchor_v_ + first, count, which)};
  }
  [[nodiscard]] HITWEAVE_FN Ints anchor_layers_from(int first) const { return load(anchor_layer_ + first); }

 private:
  template <class Number>
  HITWEAVE_FN static auto stretch(const Number* column, Ints places) {
    const int first = first_lane(places) >> 1;
    return look_up(column + first, kLanes, (places >> 1) - first);
  }

  float t_[kRoom + kLanes], v_[kRoom + kLanes], r_[kRoom + kLanes], weight_[kRoom + kLanes];
  int layer_[kRoom + kLanes], number_[kRoom + kLanes];
  float anchor_t_[kAnchors + kLanes], anchor_v_[kAnchors + kLanes];
  int anchor_layer_[kAnchors + kLanes];
};

/// The same for single lanes. It keeps only the number of an anchor's place.
template <int kRoom, int kAnchors>
class RoadInRecords {
 public:
  [[nodiscard]] HITWEAVE_FN RoadHit<float> at(int i) const { return records_[i]; }
  [[nodiscard]] HITWEAVE_FN int layer_at(int i) const { return layer_[i]; }

  [[nodiscard]] HITWEAVE_FN RoadHit<float> from(int first) const { return at(first); }
  [[nodiscard]] HITWEAVE_FN int layers_from(int first) const { return layer_[first]; }
  [[nodiscard]] HITWEAVE_FN int numbers_from(int first) const { return number_[first]; }
  HITWEAVE_FN void set_weights_from(int first, float weight) { records_[first].weight = weight; }

  [[nodiscard]] HITWEAVE_FN RoadHit<float> of_places(int place) const { return at(place >> 1); }
  [[nodiscard]] HITWEAVE_FN int layers_of_places(int place) const { return layer_[place >> 1]; }

  HITWEAVE_FN void put(int i, const RoadHit<float>& hit, int layer, int number) {
    records_[i] = {hit};
    layer_[i] = static_cast<std::uint8_t>(layer);
    number_[i] = static_cast<std::uint16_t>(number);
  }
  HITWEAVE_FN void put(const Packer& append, const RoadHit<float>& hit, int layer, int number) {
    if (any(append.keep)) put(append.place, hit, layer, number);
  }

  HITWEAVE_FN void put_anchors(const Packer& append, int place, const Anchor& /*anchor*/, int /*layer*/) {
    if (any(append.keep)) anchor_place_[append.place] = static_cast<std::uint8_t>(place);
  }
  [[nodiscard]] HITWEAVE_FN Anchor anchors(int first, int /*count*/, int which) const {
    const int place = anchor_place_[first + which];
    const RoadHit<float> hit = of_places(place);
    return {hit.t, hit.v + hit.r * side_of_place(place)};
  }
  [[nodiscard]] HITWEAVE_FN int anchor_layers_from(int first) const { return layers_of_places(anchor_place_[first]); }

 private:
  static_assert(2 * kRoom <= 256);
  struct alignas(4 * sizeof(float)) Record : RoadHit<float> {};

  Record records_[kRoom];
  std::uint16_t number_[kRoom];
  std::uint8_t layer_[kRoom], anchor_place_[kAnchors];
};

template <int kRoom, int kAnchors = kRoom>
struct RoadMemoryOf : std::conditional_t<kOnGpu, RoadInRecords<kRoom, kAnchors>, RoadInColumns<kRoom, kAnchors>> {
  static constexpr int kAnchorRoom = kAnchors;
  float u[kViewLayers + kLanes - 1], secant[kViewLayers + kLanes - 1];  // of the guess, by layer
  std::uint32_t links[kViewLayers];
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
