#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "velo/workspace.hpp"

namespace hitweave::velo {

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::velo
