#include <array>

#include "hitweave/pf.hpp"

namespace hitweave::pf {

Conditions default_conditions() { return hitweave::default_conditions("pf"); }

Reconstructor::Reconstructor(const Conditions& conditions, const Options& options)
    : hitweave::Reconstructor("pf", conditions, options) {}

const Tables& Reconstructor::run(const Rechits& rechits) {
  const std::array columns{ColumnView("detid", rechits.detid), ColumnView("energy_gev", rechits.energy_gev),
                           ColumnView("time_ns", rechits.time_ns)};
  return run(Batch{rechits.event_offsets, std::span(columns).first(rechits.time_ns.empty() ? 2 : 3)});
}

}  // namespace hitweave::pf
