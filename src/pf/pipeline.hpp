#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"
#include "pf/workspace.hpp"

namespace hitweave::pf {

// Each compilation of pipeline.cpp defines these for its own target.

/// Queues the stages that find one slice's clusters and count their fractions.
template <compute::Target kTarget>
void find_clusters(compute::Stream& stream, const Workspace& work);

/// Queues those that write both tables, once there is room for them.
template <compute::Target kTarget>
void write_results(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::pf
