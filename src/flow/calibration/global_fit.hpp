#pragma once

#include <string>
#include <vector>

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

struct GlobalStep {
  double size_cm;                        ///< the root mean square of what it does to the residuals
  std::vector<std::string> fixed_modes;  ///< a name for each that was left as it is
};

/// One step of the least-squares fit of all tracks together with the alignment, and with r(t) if that is wanted. Each
/// track's own parameters are eliminated, as in Millepede (Blobel, Nucl. Instrum. Meth. A 566 (2006) 5).
GlobalStep fit_globally(const Setup& setup, const Round& round, bool with_times, Constants& constants);

}  // namespace hitweave::calibration
