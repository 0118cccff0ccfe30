#pragma once

#include <vector>

#include "detectors/pf/geometry.hpp"

namespace hitweave::pf {

/// The 15,840 cells of the barrel and the endcaps, with their ids and positions.
std::vector<Channel> run3_cells();

}  // namespace hitweave::pf
