#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// What `calibrate` has found. docs/calibration.md describes the method and the tables.
struct Calibration {
  /// The given conditions with the constants as tables: all that a `Reconstructor` needs.
  Conditions conditions;

  /// The tables `layers`, `residual_spectrum` and `rounds`, which say how well they fit.
  Tables figures;

  std::vector<std::string> summary;
};

/// Finds the bad straws, the times, the resolution and the alignment of `straws`, `ft` or `stt` from raw hits, which
/// may be a whole stream. Hits that cannot give sound constants are an `InputError` that names the cause.
Calibration calibrate(std::string_view detector, const Conditions& conditions, const Batch& hits,
                      const Options& options = {});

}  // namespace hitweave
