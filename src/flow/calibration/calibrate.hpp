#pragma once

#include <functional>
#include <string>

#include "flow/pipeline.hpp"
#include "hitweave/calibrate.hpp"

namespace hitweave::calibration {

/// All hits are in memory, and each round has some 100 bytes for each.
inline constexpr std::size_t kMostHits = 1 << 23;

/// The options with the tables that `calibrate` needs of its pipeline. A detector that it does not take is an error.
Options options_for(const Detector& detector, Options options);

/// Starts from the pipeline's conditions, and leaves it with others. `say` gets a line for each round.
Calibration calibrate(flow::Pipeline& pipeline, const Batch& hits, const std::function<void(const std::string&)>& say);

}  // namespace hitweave::calibration
