#pragma once

// PandaRoot's productions. A tracker's branches of hits and of true points begin with its `prefix`, such as FTS.

#include "detectors/detector.hpp"

namespace hitweave::straws {

/// Null unless the file has the tracker's hits.
std::unique_ptr<io::EventSource> open_pandaroot_hits(const std::string& prefix, const Detector& detector,
                                                     const io::Path& path, const io::Reading& reading);

/// The `hits` and `particles` from the two files of a production, if `given` is one of them. For the other,
/// `known_hits` is tried first, and then the name with sim and digi swapped.
std::optional<Tables> read_pandaroot_truth(const std::string& prefix, const Detector& detector, const io::Path& given,
                                           const io::Path& known_hits);

bool has_branch(const io::Path& path, const std::string& name);

template <const char* kPrefix>
OwnFormats pandaroot_formats() {
  return {[](const Detector& detector, const io::Path& path, const io::Reading& reading) {
            return open_pandaroot_hits(kPrefix, detector, path, reading);
          },
          [](const Detector& detector, const io::Path& path, const io::Path& known_hits) {
            return read_pandaroot_truth(kPrefix, detector, path, known_hits);
          }};
}

}  // namespace hitweave::straws
