#include "support/files.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace hitweave::test {
namespace {

Path from_environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return std::filesystem::absolute(value != nullptr ? value : otherwise);
}

}  // namespace

Scratch::Scratch() {
  std::string pattern = (std::filesystem::temp_directory_path() / "hitweave-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make a scratch folder");
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Path Scratch::write(const std::string& name, const std::string& text) const {
  gzFile file = gzopen((folder_ / name).c_str(), name.ends_with(".gz") ? "wb" : "wbT");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
  return folder_ / name;
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) found.push_back(entry.path().filename());
  std::sort(found.begin(), found.end());
  return found;
}

std::string read_bytes(const Path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Path source_folder() { return from_environment("HITWEAVE_SOURCE", "."); }
Path samples_folder() { return from_environment("HITWEAVE_SAMPLES", "../shared"); }

}  // namespace hitweave::test
