#pragma once

#include "flow/feeder.hpp"

namespace hitweave::flow {

/// Gives the batch's counted slices their rows in its result, in order and as far as that is possible now.
void place_in_order(PendingBatch& batch);

}  // namespace hitweave::flow
