#pragma once

#include <map>
#include <string>

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

struct BadStraws {
  std::map<int, Fault> faults;
  std::string swaps;  ///< empty if there are none
};

/// A dead straw is silent when tracks cross it, or while its neighbours fire. A hot one fires far more often without a
/// track than they do. A straw that is silent while one certain other fires is neither, but is swapped with that.
BadStraws find_bad_straws(const Setup& setup, const Round& round);

/// Whether a track goes through a straw so surely that it should have a hit.
bool is_well_inside(const Setup& setup, const Contact& contact);

}  // namespace hitweave::calibration
