#pragma once

#include "hitweave/table.hpp"

namespace hitweave::straws::planes {

/// A small stand for cosmic rays: six double layers of 48 straws, with wires in four directions.
Table example_stand();

}  // namespace hitweave::straws::planes
