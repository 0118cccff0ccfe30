#pragma once

#include "detectors/ft/build_model.hpp"
#include "detectors/ft/stream/workspace.hpp"
#include "detectors/straws/stream.hpp"

namespace hitweave::ft::stream {

/// Fills in what is the same for every slice, but for the `Tracker`.
compute::StreamRules prepare(const Settings& settings, const Constants& constants, const straws::ChannelRange& channels,
                             compute::Uploads& upload, Workspace& work);

}  // namespace hitweave::ft::stream
