#pragma once

// What ROOT itself does for io/root_files.hpp. A build with ROOT has these from io/root/, and any other from
// io/without_root.cpp.

#include "io/entries.hpp"
#include "io/writer.hpp"

namespace hitweave::io::root_library {

std::unique_ptr<Entries> open_tree(const Path& path, const std::string& table, std::span<const Schema> schemas);
bool has_pandaroot_branch(const Path& path, const std::string& branch);
std::vector<std::string> tables(const Path& path);
std::string run_record(const Path& path);
std::unique_ptr<Format> make_format(const Path& file, const std::string& shown_as);

}  // namespace hitweave::io::root_library
