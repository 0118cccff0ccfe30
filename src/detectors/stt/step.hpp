#pragma once

#include <memory>

#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

/// The one list of the step's input, its result columns and its buffers.
void lay_out(compute::Slice& slice, Workspace& work);

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::stt
