#pragma once

#include <memory>

#include "core/schema.hpp"
#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::velo {

/// The one list of the step's input, its result columns and its buffers.
void lay_out(compute::Slice& slice, Workspace& work);

/// The clustering, and then the tracks and vertices.
std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);
std::vector<ResultSpec> result_tables();

}  // namespace hitweave::velo
