#include <fmt/format.h>

#include "io/root_files.hpp"

namespace hitweave::io {
namespace {

[[noreturn]] void refuse(const Path& path) {
  throw InputError(
      fmt::format("{} is a ROOT file, and this build has no ROOT. `make root` installs it and builds "
                  "build/root/bin/hitweave; with your own ROOT set up, `make` and `pip install` use that. Python "
                  "also takes uproot's arrays",
                  path.string()));
}

}  // namespace

std::unique_ptr<TableReader> open_root_table(const Path& path, const std::string& /*table*/,
                                             std::span<const Schema> /*schemas*/) {
  refuse(path);
}

std::unique_ptr<EventSource> open_root_events(const Path& path, const std::string& /*table*/,
                                              std::span<const Schema> /*schemas*/, const Reading& /*reading*/) {
  refuse(path);
}

bool has_pandaroot_branch(const Path& path, const std::string& /*branch*/) { refuse(path); }
std::vector<std::string> list_root_tables(const Path& path) { refuse(path); }
std::string read_root_run_record(const Path& path) { refuse(path); }
std::unique_ptr<Format> make_root_format(const Path& /*file*/, const std::string& shown_as) { refuse(shown_as); }

}  // namespace hitweave::io
