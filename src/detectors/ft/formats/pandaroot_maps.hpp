#pragma once

#include "hitweave/reconstructor.hpp"

namespace hitweave::ft {

/// If `field.map` names one of PandaRoot's maps in text form, or a folder of them, adds their table to the conditions.
void read_pandaroot_maps(Conditions& conditions);

}  // namespace hitweave::ft
