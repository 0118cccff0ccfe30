#include "detectors/straws/pandaroot.hpp"
#include "io/root_files.hpp"

namespace hitweave::straws {

bool has_branch(const io::Path& path, const std::string& name) {
  return io::is_root(path) && io::has_pandaroot_branch(path, name);
}

std::unique_ptr<io::EventSource> open_pandaroot_hits(const std::string& prefix, const Detector& detector,
                                                     const io::Path& path, const io::Reading& reading) {
  const std::vector<Schema> forms = io::forms_of(detector.event_forms(), detector.stream.forms());
  if (has_branch(path, prefix + "SortedHits"))
    return std::make_unique<io::EventReader>(io::open_table(path, prefix + "SortedHits", detector.stream.hits), path,
                                             reading);
  if (has_branch(path, prefix + "Hit")) return io::open_root_events(path, prefix + "Hit", forms, reading);
  if (has_branch(path, prefix + "Point"))
    throw InputError(path.string() + " has PandaRoot's true points but no hits; give the digi file");
  return nullptr;
}

}  // namespace hitweave::straws
