#pragma once

#include <map>

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

/// A dead straw is silent when tracks cross it, or while its neighbours fire. A hot one fires far more often without a
/// track than they do. A straw that is silent while one certain other fires is neither, but has the wrong cable or the
/// wrong place in the drawing, and that is an `InputError`.
std::map<int, Fault> find_bad_straws(const Setup& setup, const Round& round);

/// Whether a track goes through a straw so surely that it should have a hit.
bool is_well_inside(const Setup& setup, const Contact& contact);

}  // namespace hitweave::calibration
