#pragma once

#include "detectors/own_formats.hpp"

namespace hitweave::tpc {

/// The events of ALICE's standalone trackers: one event.N.dump, or a folder of them in numeric order, in the layout of
/// AliRoot or of O2. Each has the number in its name.
OwnFormats alice_formats();

}  // namespace hitweave::tpc
