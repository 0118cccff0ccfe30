#pragma once

#include <cstdint>

#include "detectors/straws/kernels/curves.hpp"
#include "detectors/straws/planes/kernels/event.hpp"
#include "detectors/straws/planes/kernels/line.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// The free hits near each lane's road, layer by layer. A lane with fewer than others gets hits that are far away.
class RoadHits {
 public:
  static constexpr float kFarCm = 1e6F;

  HITWEAVE_FN RoadHits(const Workspace& work, const Basis& basis, const PerLane<int>& events, Mask live,
                       const LineOf<Floats>& road, Floats error)
      : rows_per_layer_(work.model->rows_per_layer) {
    constexpr float kSigmas = 3.5F;
    const Model& model = *work.model;
    Near near[kMaxPlanes];
    for (int layer = 0; layer < model.n_layers; ++layer) {
      const Passage<Floats> passage(model.layers[layer], road);
      near[layer].u.set(passage.u);
      near[layer].v.set(passage.v(model.layers[layer], road));
      near[layer].slope.set(passage.slope);
      near[layer].reach.set(fused(passage.secant(), model.layers[layer].reach, kSigmas * basis.spread[layer] * error));
      near[layer].count.set(Ints(0));
    }
    for_each_lane(live, [&](int lane) {
      collect(Event(work, events[lane]), near, kSigmas * basis.along_spread * lane_of(error, lane), lane);
    });
    for (int layer = 0; layer < model.n_layers; ++layer) {
      const Ints count = near[layer].count.get();
      most_[layer] = static_cast<std::uint8_t>(truncate(largest(to_float(count))));
      for (int row = first(layer); row < end(layer); ++row) {
        const Mask is_there = count > row - first(layer);
        wire[row].set(select(is_there, wire[row].get(), kFarCm));
        radius[row].set(select(is_there, radius[row].get(), 0.0F));
        weight[row].set(1.0F /
                        square(evaluate(model.kinds[model.layers[layer].kind].sigma_of_radius, radius[row].get())));
      }
    }
  }

  [[nodiscard]] HITWEAVE_FN int first(int layer) const { return layer * rows_per_layer_; }
  [[nodiscard]] HITWEAVE_FN int end(int layer) const { return first(layer) + most_[layer]; }

  PerLane<float> wire[kRoadRows], radius[kRoadRows], weight[kRoadRows];
  PerLane<std::uint16_t> hit[kRoadRows];

 private:
  struct Near {
    PerLane<float> u, v, slope, reach;
    PerLane<int> count;
  };

  /// It decides for a run of hits before it keeps any, as a branch for each would be mispredicted too often.
  HITWEAVE_FN void collect(const Event& event, Near* near, float v_reach, int lane) {
    constexpr int kRun = 32;
    for (int start = 0; start < event.n_hits; start += kRun) {
      std::uint32_t close = 0;
      for (int i = min(kRun, event.n_hits - start) - 1; i >= 0; --i) {
        const Hit& own = event.hits[start + i];
        const Near& road = near[own.layer];
        close = 2 * close + (own.is_free & static_cast<int>(abs(own.straw.u - road.u[lane]) < road.reach[lane]));
      }
      for (; close != 0; close &= close - 1) {
        const int index = start + lowest_bit(close);
        const Hit own = event.hits[index];
        Near& road = near[own.layer];
        const float v = road.v[lane];
        const int row = first(own.layer) + road.count[lane];
        wire[row][lane] = wire_u(own.straw, v, road.slope[lane]);
        radius[row][lane] = own.radius;
        hit[row][lane] = static_cast<std::uint16_t>(index);
        const bool is_beside = max(own.straw.v_low - v, v - own.straw.v_high) < v_reach;
        road.count[lane] = min(road.count[lane] + static_cast<int>(is_beside), rows_per_layer_ - 1);
      }
    }
  }

  int rows_per_layer_;
  std::uint8_t most_[kMaxPlanes];
};

/// 1 for a hit on the line, falling to 0 for one that misses it by the gate.
HITWEAVE_FN Floats closeness(Floats miss, Floats per_gate) { return max(1.0F - square(miss * per_gate), 0.0F); }

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
