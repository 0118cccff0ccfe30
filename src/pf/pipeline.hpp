#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "pf/workspace.hpp"

namespace hitweave::pf {

/// The clusters are found and their fractions counted; both tables are written once there is room for them.
enum class Phase : unsigned char { find, write };

/// Queues the stages of one phase for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work, Phase phase);

}  // namespace hitweave::pf
