#include <array>

#include "hitweave/tpc.hpp"

namespace hitweave::tpc {

Conditions default_conditions() { return hitweave::default_conditions("tpc"); }

Reconstructor::Reconstructor(const Conditions& conditions, const Options& options)
    : hitweave::Reconstructor("tpc", conditions, options) {}

const Tables& Reconstructor::run(const Hits& hits) {
  const std::array columns{ColumnView("sector", hits.sector), ColumnView("row", hits.row),
                           ColumnView("x_cm", hits.x_cm), ColumnView("y_cm", hits.y_cm), ColumnView("z_cm", hits.z_cm)};
  return run(Batch{hits.event_offsets, columns});
}

}  // namespace hitweave::tpc
