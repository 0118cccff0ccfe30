#pragma once

#include <string_view>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// Carries the `tracks` of `ft` or `stt` through the field and the material to the plane at `z_cm`, downstream or
/// upstream. The conditions are those of the run, as `Reconstructor::conditions` gives them.
///
/// The result has a row for each track: `reached`, `z_cm`, the state with its errors in the columns that `ft`'s tracks
/// have, and `path_cm`. A track that does not get there has NaN. docs/extrapolation.md has the details.
Table extrapolate(std::string_view detector, const Conditions& conditions, const Table& tracks, double z_cm);

}  // namespace hitweave
