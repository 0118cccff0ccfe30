#pragma once

#include <memory>

#include "detectors/panda/v0s/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::panda::v0s {

void lay_out(compute::Slice& slice, Workspace& work);

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, const WayBack& way, compute::Device& device);

}  // namespace hitweave::panda::v0s
