#pragma once

#include <memory>

#include "core/detector.hpp"
#include "io/event_reader.hpp"

namespace hitweave {

/// A detector's hits from a file or folder of any kind that it reads.
std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::EventRange range = {});

}  // namespace hitweave
