#pragma once

#include <memory>

#include "detectors/straws/stream.hpp"
#include "detectors/stt/workspace.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

/// The one list of the step's input, its result columns and its buffers.
void lay_out(compute::Slice& slice, Workspace& work);

/// For a chain: all of the workspace that is the same for every slice, and the rest but for the marks that it shares.
compute::StreamRules prepare(const Conditions& conditions, const straws::ChannelRange& channels,
                             compute::Uploads& upload, Workspace& work);
straws::TrackTables lay_out_as(const straws::Role& role, compute::Slice& slice, Workspace& work);

/// The buffers that hold nothing from one pass to the next, which `lay_out_as` leaves out.
void lay_out_search(compute::Slice& slice, Workspace& work);

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::stt
