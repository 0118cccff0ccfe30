#include "detectors/part_names.hpp"

#include <mutex>
#include <set>
#include <string>

namespace hitweave {

const char* PartNames::operator()(std::string_view name) const {
  static std::mutex mutex;
  static std::set<std::string> kept;
  std::string own(name);
  if (!part.empty()) own.insert(name.starts_with("n_") ? 2 : 0, std::string(part) + "_");
  const std::scoped_lock lock(mutex);
  return kept.insert(std::move(own)).first->c_str();
}

}  // namespace hitweave
