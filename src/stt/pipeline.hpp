#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "stt/workspace.hpp"

namespace hitweave::stt {

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void run_pipeline(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::stt
