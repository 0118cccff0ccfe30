#pragma once

// The host's side of what events.hpp describes.

#include <vector>

#include "detectors/straws/events.hpp"
#include "detectors/straws/stream.hpp"
#include "math/curve.hpp"

namespace hitweave::straws {

template <int kPoints>
void sample(const math::Curve& curve, double first, double last, SampledCurve<kPoints>& samples) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  samples = {narrow(first), narrow(last), narrow(kPoints / (last - first)), {}, {}};
  const auto point = [&](int i) { return curve(first + (last - first) * i / kPoints); };
  for (int i = 0; i < kPoints; ++i) {
    samples.value[i] = narrow(point(i));
    samples.rise[i] = narrow(point(i + 1) - point(i));
  }
}

/// Names the input, the counts in `events` and the buffers of the sort. Returns the bound on the hits.
std::size_t lay_out_sort(compute::Slice& slice, const Role& role, std::size_t layers, EventSort& sort);

}  // namespace hitweave::straws
