#include "api/inputs.hpp"

#include "io/alice_dumps.hpp"
#include "io/raw_reader.hpp"

namespace hitweave {

std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::EventRange range) {
  if (detector.reads_lhcb_files) {
    if (auto raw = io::open_raw_events(path, range)) return raw;
  }
  if (detector.reads_alice_files) {
    if (auto dumps = io::open_alice_dumps(path, range, detector.max_event_rows)) return dumps;
  }
  return std::make_unique<io::EventReader>(path, detector.hits, detector.max_event_rows, range, detector.stream.hits);
}

}  // namespace hitweave
