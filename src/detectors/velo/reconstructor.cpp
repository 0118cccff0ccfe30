#include <array>

#include "detectors/velo/lhcb.hpp"
#include "hitweave/velo.hpp"

namespace hitweave::velo {

Conditions default_conditions() { return hitweave::default_conditions("velo"); }

Reconstructor::Reconstructor(const Conditions& conditions, const Options& options)
    : hitweave::Reconstructor("velo", conditions, options) {}

const Tables& Reconstructor::run(const RawEvents& events) {
  const std::array columns{ColumnView(lhcb::kRawColumn, events.words)};
  return run(Batch{events.event_offsets, columns});
}

const Tables& Reconstructor::run(const Pixels& pixels) {
  const std::array columns{ColumnView("sensor", pixels.sensor), ColumnView("col", pixels.col),
                           ColumnView("row", pixels.row)};
  return run(Batch{pixels.event_offsets, columns});
}

const Tables& Reconstructor::run(const Hits& hits) {
  const std::array columns{ColumnView("module", hits.module), ColumnView("x_mm", hits.x_mm),
                           ColumnView("y_mm", hits.y_mm), ColumnView("z_mm", hits.z_mm)};
  return run(Batch{hits.event_offsets, columns});
}

}  // namespace hitweave::velo
