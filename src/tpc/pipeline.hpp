#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "tpc/workspace.hpp"

namespace hitweave::tpc {

/// The tracks are found and counted; their tables are written once there is room for them.
enum class Phase : unsigned char { find, write };

/// Queues the stages of one phase for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work, Phase phase);

}  // namespace hitweave::tpc
