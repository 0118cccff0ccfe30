#pragma once

#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/queue.hpp"

namespace hitweave::velo {

/// Takes a slice of raw events through the FPGA design, and waits for it. Defined only in a build for the FPGA.
void run_on_fpga(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo
