#include <array>

#include "hitweave/stt.hpp"

namespace hitweave::stt {

Conditions default_conditions() { return hitweave::default_conditions("stt"); }

Reconstructor::Reconstructor(const Conditions& conditions, const Options& options)
    : hitweave::Reconstructor("stt", conditions, options) {}

const Tables& Reconstructor::run(const Hits& hits) {
  const bool timed = hits.radius_cm.empty() && !hits.drift_time_ns.empty();
  const std::array columns{ColumnView("straw", hits.straw), timed ? ColumnView("drift_time_ns", hits.drift_time_ns)
                                                                  : ColumnView("radius_cm", hits.radius_cm)};
  return run(Batch{hits.event_offsets, columns});
}

const Tables& Reconstructor::push(const StreamHits& hits) { return push(hits.columns()); }

}  // namespace hitweave::stt
