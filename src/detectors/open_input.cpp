#include "detectors/open_input.hpp"

#include "io/block_readers.hpp"
#include "io/root_files.hpp"

namespace hitweave {

std::unique_ptr<io::EventSource> open_input(const Detector& detector, const io::Path& path, io::Reading reading) {
  reading.max_event_rows = detector.max_event_rows;
  if (detector.formats.open_hits != nullptr) {
    if (auto own = detector.formats.open_hits(detector, path, reading)) return own;
  }
  const std::vector<Schema> forms = io::forms_of(detector.event_forms(), detector.stream.forms());
  const io::Path file = io::file_of_table(path, "hits");
  const io::FileKind kind = io::kind_of(file);
  if (kind == io::FileKind::root || io::is_columnar(kind)) {
    auto entries = kind == io::FileKind::root ? io::open_root_events(file, "hits", forms, reading)
                                              : io::open_block_events(file, kind, "hits", forms, reading);
    if (entries) return entries;
  }
  return std::make_unique<io::EventReader>(io::open_table_as_one_of(path, "hits", forms), file, reading);
}

io::Reading reading_for(const Settings& settings, io::EventRange range) {
  io::Reading reading{.range = range, .groups_rows = settings.flag("input.group_rows")};
  for (const Setting& setting : settings.all()) {
    if (setting.key == "stream.window_ns") reading.window_ns = settings.number(setting.key);
  }
  return reading;
}

}  // namespace hitweave
