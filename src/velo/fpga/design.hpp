#pragma once

#include "compute/stream.hpp"
#include "velo/workspace.hpp"

namespace hitweave::velo {

/// Takes a slice of raw events through the FPGA design, and waits for it. Defined only in a build for the FPGA.
void run_on_fpga(compute::Stream& stream, const Workspace& work);

}  // namespace hitweave::velo
