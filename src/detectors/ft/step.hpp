#pragma once

#include <memory>

#include "detectors/ft/stream/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

/// The one list of the step's input, its result columns and its buffers.
/// Events and streams go through stages of their own.
struct Workspaces {
  bool is_of_stream;
  Workspace events;
  stream::Workspace stream;
};

void lay_out(compute::Slice& slice, Workspaces& work);

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::ft
