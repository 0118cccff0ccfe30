#pragma once

#include <memory>

#include "detectors/detector.hpp"

namespace hitweave {

/// The hits of any input: a table, a folder with one, or the detector's own files.
std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::Reading reading = {});

/// How these settings want hits read.
io::Reading reading_for(const Settings& settings, io::EventRange range);

}  // namespace hitweave
