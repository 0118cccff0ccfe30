#include "io/hdf5_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/hdf5_storage.hpp"

namespace hitweave::io {
namespace {

herr_t add_hard_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* names) {
  if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

std::string last_part_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool is_within(const std::string& path, const std::string& group) { return path.starts_with(group + "/"); }

}  // namespace

Hdf5File::Hdf5File(const Path& path) : name_(path.string()) {
  // Each dataset keeps its last chunk, and only that. A large one would else be unpacked again for every few rows.
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_cache(access, 0, 1, kMostChunkBytes, 1));
  file_ = Handle(checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)));
}

Handle Hdf5File::open(hid_t parent, const std::string& name) const {
  return Handle(checked(H5Oopen(parent, name.c_str(), H5P_DEFAULT)));
}

std::vector<std::string> Hdf5File::children(hid_t group) const {
  unsigned flags = 0;
  H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &flags);
  std::vector<std::string> names;
  checked(H5Literate(group, (flags & H5P_CRT_ORDER_TRACKED) != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                     nullptr, add_hard_link, &names));
  return names;
}

bool Hdf5File::holds_records(hid_t object) {
  return H5Iget_type(object) == H5I_DATASET && H5Tget_class(Handle(H5Dget_type(object))) == H5T_COMPOUND;
}

bool Hdf5File::is_from_pandas(const std::string& path) const { return H5Aexists(open(file_, path), "pandas_type") > 0; }

bool Hdf5File::has_columns(const std::string& group) const {
  const Handle own = open(file_, group);
  return H5Iget_type(own) == H5I_GROUP && std::ranges::any_of(children(own), [&](const std::string& name) {
           const Handle child = open(own, name);
           return H5Iget_type(child) == H5I_DATASET && !holds_records(child) &&
                  H5Sget_simple_extent_ndims(Handle(H5Dget_space(child))) == 1;
         });
}

std::vector<std::string> Hdf5File::table_paths() const {
  std::vector<std::string> all;
  checked(H5Lvisit(root(), H5_INDEX_NAME, H5_ITER_INC, add_hard_link, &all));
  std::vector<std::string> tables;
  std::string frame;
  for (const std::string& path : all) {
    // A group comes just before what is in it.
    if (!frame.empty() && is_within(path, frame)) continue;
    if (is_from_pandas(path)) frame = path;
    if (path == frame || holds_records(open(file_, path)) || has_columns(path)) tables.push_back(path);
  }
  return tables;
}

std::vector<std::string> Hdf5File::table_names() const {
  const std::vector<std::string> paths = table_paths();
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths)
    names.push_back(std::ranges::count(paths, last_part_of(path), last_part_of) == 1 ? last_part_of(path) : path);
  std::ranges::sort(names);
  return names;
}

std::string Hdf5File::find_table(const std::string& table) const {
  const std::vector<std::string> paths = table_paths();
  if (std::ranges::count(paths, table) > 0) return table;
  if (has_columns("/")) return "/";
  if (std::ranges::count(paths, table, last_part_of) == 1) return *std::ranges::find(paths, table, last_part_of);
  if (!paths.empty() && std::all_of(paths.begin() + 1, paths.end(),
                                    [&](const std::string& path) { return is_within(path, paths.front()); }))
    return paths.front();
  const bool is_ambiguous = std::ranges::count(paths, table, last_part_of) > 1;
  throw InputError(fmt::format("{} has {} {}; it has {}", name_, is_ambiguous ? "more than one table" : "no table",
                               table, listed(paths, shown)));
}

}  // namespace hitweave::io
