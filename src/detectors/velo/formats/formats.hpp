#pragma once

#include "detectors/own_formats.hpp"

namespace hitweave::lhcb {

/// MDF files, and Allen's events and geometry.
OwnFormats formats();

}  // namespace hitweave::lhcb
