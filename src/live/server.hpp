#pragma once

// `hitweave serve`: batches in and results out over ZeroMQ, until it is told to drain.

#include "flow/jobs/tally.hpp"
#include "flow/pipeline.hpp"
#include "live/options.hpp"

namespace hitweave::live {

struct Served {
  flow::Tally tally;
  std::uint64_t messages_taken, messages_refused, batches_failed, results_delivered, results_dropped;
};

Served serve(const ServerOptions& options, flow::Pipeline& pipeline);

}  // namespace hitweave::live
