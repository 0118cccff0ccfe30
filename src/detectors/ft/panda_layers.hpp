#pragma once

#include "hitweave/table.hpp"

namespace hitweave::ft {

/// The 48 layers of PANDA's Forward Tracker, with PandaRoot's dimensions and numbering.
Table panda_layers();

}  // namespace hitweave::ft
