#pragma once

#include "hitweave/table.hpp"

namespace hitweave::stt {

/// The 4,542 straws of the Triplet Finder's paper, with PandaRoot's ids, generated from the design's dimensions.
Table panda_tubes();

}  // namespace hitweave::stt
