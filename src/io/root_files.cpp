#include "io/root_files.hpp"

#include "io/block_readers.hpp"
#include "io/root_library.hpp"

namespace hitweave::io {

std::unique_ptr<TableReader> open_root_table(const Path& path, const std::string& table,
                                             std::span<const Schema> schemas) {
  return has_package() ? open_block_table(path, FileKind::root, table, schemas)
                       : rows_of(root_library::open_tree(path, table, schemas));
}

std::unique_ptr<EventSource> open_root_events(const Path& path, const std::string& table,
                                              std::span<const Schema> schemas, const Reading& reading) {
  if (has_package()) return open_block_events(path, FileKind::root, table, schemas, reading);
  return events_of([&](std::span<const Schema> forms) { return root_library::open_tree(path, table, forms); }, path,
                   schemas, reading);
}

bool has_pandaroot_branch(const Path& path, const std::string& branch) {
  return has_package() ? package_for(path, FileKind::root).has_pandaroot_branch(path, branch)
                       : root_library::has_pandaroot_branch(path, branch);
}

std::vector<std::string> list_root_tables(const Path& path) {
  return has_package() ? package_for(path, FileKind::root).root_tables(path) : root_library::tables(path);
}

std::string read_root_run_record(const Path& path) {
  return has_package() ? package_for(path, FileKind::root).run_record(path, FileKind::root)
                       : root_library::run_record(path);
}

std::unique_ptr<Format> make_root_format(const Path& file, const std::string& shown_as) {
  return has_package() ? package_for(shown_as, FileKind::root).make_format(file, shown_as, FileKind::root)
                       : root_library::make_format(file, shown_as);
}

}  // namespace hitweave::io
