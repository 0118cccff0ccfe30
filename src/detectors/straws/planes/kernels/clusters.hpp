#pragma once

#include "detectors/straws/planes/kernels/event.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Joins the free hits of a module into runs of neighbours, each of which is one track's as a rule.
class ClusterMaker {
 public:
  HITWEAVE_FN ClusterMaker(const Workspace& work, const Event& event, const Module& module)
      : module_(module), out_(work.clusters), next_(event.offset + event.first_hit[module.first_layer]) {
    const int first = next_;
    int front = event.first_hit[module.first_layer];
    int back = event.first_hit[module.first_layer + 1];
    const int front_end = back;
    const int back_end = event.first_hit[module.end_layer];
    // The two layers are merged by arithmetic, as a branch would be mispredicted too often.
    for (int left = back_end - front; left > 0; --left) {
      const bool is_lower = event.hits[min(front, back_end - 1)].straw.u <= event.hits[min(back, back_end - 1)].straw.u;
      const int is_front =
          static_cast<int>(front < front_end) & (static_cast<int>(back == back_end) | static_cast<int>(is_lower));
      const Hit& hit = event.hits[back + is_front * (front - back)];
      front += is_front;
      back += 1 - is_front;
      if (hit.is_free != 0) add(hit, 2 - is_front);
    }
    if (size_ > 0) close();
    count = next_ - first;
  }

  int count;
  int layers_with_hits = 0;  // a bit each

 private:
  HITWEAVE_FN void add(const Hit& hit, int layer_bit) {
    constexpr float kTouching = 2.2F;  // radii
    if (size_ > 0 &&
        (hit.straw.u - last_->straw.u > kTouching * module_.radius || hit.straw.u - first_->straw.u > module_.widest))
      close();
    if (size_++ == 0) first_ = &hit;
    last_ = &hit;
    layers_ |= layer_bit;
  }

  HITWEAVE_FN void close() {
    const float span = last_->straw.u - first_->straw.u;
    float u = first_->straw.u + 0.5F * span;
    float error = 0.25F * span + 0.3F * module_.radius;
    float error_per_slope = 0.0F;
    if (size_ == 1) {
      error = 0.6F * first_->radius;
      error_per_slope = error + 0.3F * module_.gap;
    } else if (size_ == 2) {
      // A track passes between two wires as a rule, and their radii then add up to the span. If it passes both on one
      // side, half of what they miss that by is the error of this place.
      u += 0.5F * (first_->radius - last_->radius);
      error = 0.25F * abs(span - first_->radius - last_->radius);
      error_per_slope = 0.25F * module_.gap + 0.15F * module_.radius;
    }
    out_.u[next_] = u;
    out_.firm[next_] = sum_of_squares(error, module_.sigma);
    out_.sway[next_] = square(error_per_slope);
    out_.layers[next_] = layers_ == 3 ? 2.0F : 1.0F;
    const bool is_doublet = size_ == 2 && layers_ == 3;
    const float order = to_float(last_->layer - first_->layer);
    out_.stagger[next_] = order * span;
    out_.radii[next_] = is_doublet ? first_->radius + last_->radius : 0.0F;
    out_.excess[next_] = abs(first_->radius - last_->radius);
    out_.claim[next_++] = 0;
    layers_with_hits |= layers_;
    size_ = layers_ = 0;
  }

  const Module& module_;
  const Clusters& out_;
  int next_;
  const Hit *first_ = nullptr, *last_ = nullptr;
  int size_ = 0, layers_ = 0;
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
