#include "io/package.hpp"
#include "io/root_library.hpp"

namespace hitweave::io::root_library {
namespace {

[[noreturn]] void refuse(const Path& path) {
  refuse_without_package(path, "a ROOT file, and this build has no ROOT, which `make root` would add");
}

}  // namespace

std::unique_ptr<Entries> open_tree(const Path& path, const std::string& /*table*/,
                                   std::span<const Schema> /*schemas*/) {
  refuse(path);
}

bool has_pandaroot_branch(const Path& path, const std::string& /*branch*/) { refuse(path); }
std::vector<std::string> tables(const Path& path) { refuse(path); }
std::string run_record(const Path& path) { refuse(path); }
std::unique_ptr<Format> make_format(const Path& /*file*/, const std::string& shown_as) { refuse(shown_as); }

}  // namespace hitweave::io::root_library
