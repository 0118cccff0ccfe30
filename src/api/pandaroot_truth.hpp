#pragma once

#include "core/detector.hpp"
#include "io/reader.hpp"

namespace hitweave {

/// The `hits` and `particles` of a straw tracker, from the two files of a PandaRoot production. `given` is one of
/// them. For the other, `known_hits` is tried first, and then the name with sim and digi swapped.
Tables read_pandaroot_truth(const Detector& detector, const io::Path& given, const io::Path& known_hits);

}  // namespace hitweave
