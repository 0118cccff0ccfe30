#pragma once

#include <memory>

#include "detectors/straws/planes/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::straws::planes {

void lay_out(compute::Slice& slice, Workspace& work);

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::straws::planes
