#include "io/hdf5_storage.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <vector>

#include "core/text.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

using Extent = std::array<hsize_t, H5S_MAX_RANK>;

/// For HDF5's functions that take a buffer, and give the length that it needs.
template <class Get>
std::string text_from(Get get) {
  std::string text(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(text.data(), text.size() + 1);
  return text;
}

/// Looks where H5Pset_virtual says that the library does: at an absolute name, beside the virtual file, and from here.
Handle open_source_file(hid_t dataset, const std::filesystem::path& name) {
  if (name == ".") return Handle(H5Iget_file_id(dataset));
  const std::filesystem::path own =
      text_from([&](char* to, std::size_t room) { return H5Fget_name(dataset, to, room); });
  const std::filesystem::path relative = name.is_absolute() ? name.filename() : name;
  for (const auto& path : {own.parent_path() / name, own.parent_path() / relative, relative}) {
    if (Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)); file >= 0) return file;
  }
  return Handle();
}

/// Whether a source has all that a mapping takes from it.
bool covers(hid_t source_space, hid_t taken, hssize_t wanted) {
  if (H5Sget_select_type(taken) == H5S_SEL_ALL) return H5Sget_simple_extent_npoints(source_space) >= wanted;
  Extent size{};
  Extent first{};
  Extent last{};
  const int rank = H5Sget_simple_extent_dims(source_space, size.data(), nullptr);
  bool is_inside = H5Sget_select_bounds(taken, first.data(), last.data()) >= 0;
  for (int axis = 0; axis < rank; ++axis) is_inside = is_inside && last.at(axis) < size.at(axis);
  return is_inside;
}

bool has_all_chunks(hid_t dataset, hid_t layout, hid_t space, const std::string& what) {
  Extent size{};
  Extent chunk{};
  const int rank = H5Sget_simple_extent_dims(space, size.data(), nullptr);
  H5Pget_chunk(layout, rank, chunk.data());
  hsize_t bytes = H5Tget_size(Handle(H5Dget_type(dataset)));
  hsize_t needed = 1;
  for (int axis = 0; axis < rank; ++axis) {
    bytes *= chunk.at(axis);
    needed *= (size.at(axis) - 1) / std::max<hsize_t>(chunk.at(axis), 1) + 1;
  }
  if (bytes > kMostChunkBytes)
    throw InputError(
        fmt::format("{} has chunks that are larger than {} MiB, which is the limit", what, kMostChunkBytes >> 20));
  hsize_t stored = 0;
  return H5Dget_num_chunks(dataset, space, &stored) >= 0 && stored >= needed;
}

/// H5Smodify_select would do this, but the wheel's HDF5 1.10.6 lacks it.
void add_selection(hid_t all, hid_t more) {
  Extent start{};
  Extent stride{};
  Extent count{};
  Extent block{};
  if (H5Sis_regular_hyperslab(more) > 0) {
    H5Sget_regular_hyperslab(more, start.data(), stride.data(), count.data(), block.data());
    H5Sselect_hyperslab(all, H5S_SELECT_OR, start.data(), stride.data(), count.data(), block.data());
    return;
  }
  const auto rank = static_cast<std::size_t>(H5Sget_simple_extent_ndims(more));
  std::vector<hsize_t> corners(2 * rank * std::max<hssize_t>(H5Sget_select_hyper_nblocks(more), 0));
  H5Sget_select_hyper_blocklist(more, 0, corners.size() / (2 * rank), corners.data());
  for (std::size_t first = 0; first < corners.size(); first += 2 * rank) {
    for (std::size_t axis = 0; axis < rank; ++axis)
      count.at(axis) = corners[first + rank + axis] - corners[first + axis] + 1;
    H5Sselect_hyperslab(all, H5S_SELECT_OR, &corners[first], nullptr, count.data(), nullptr);
  }
}

void check_written(hid_t dataset, const std::string& what, int depth);

bool has_all_sources(hid_t dataset, hid_t layout, hid_t space, const std::string& what, int depth) {
  constexpr int kDeepest = 4;
  if (depth == kDeepest) throw InputError(what + " is virtual in too many layers, or in a circle");
  std::size_t mappings = 0;
  H5Pget_virtual_count(layout, &mappings);
  const Handle mapped(H5Scopy(space));
  H5Sselect_none(mapped);
  bool has_one_for_all = false;
  for (std::size_t i = 0; i < mappings; ++i) {
    const std::string file_name =
        text_from([&](char* to, std::size_t room) { return H5Pget_virtual_filename(layout, i, to, room); });
    const std::string name =
        text_from([&](char* to, std::size_t room) { return H5Pget_virtual_dsetname(layout, i, to, room); });
    const std::string source = fmt::format("{} is virtual, and its source {} in {}", what, shown(name), file_name);
    const Handle rows(H5Pget_virtual_vspace(layout, i));
    const Handle file = open_source_file(dataset, file_name);
    const Handle values(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
    if (values < 0) throw InputError(source + " is missing");
    if (!covers(Handle(H5Dget_space(values)), Handle(H5Pget_virtual_srcspace(layout, i)), H5Sget_select_npoints(rows)))
      throw InputError(source + " is too short");
    check_written(values, source, depth + 1);
    if (H5Sget_select_type(rows) == H5S_SEL_ALL) {
      has_one_for_all = true;
    } else {
      add_selection(mapped, rows);
    }
  }
  return has_one_for_all || H5Sget_select_npoints(mapped) >= H5Sget_simple_extent_npoints(space);
}

void check_written(hid_t dataset, const std::string& what, int depth) {
  const Handle layout(H5Dget_create_plist(dataset));
  const Handle space(H5Dget_space(dataset));
  const hssize_t rows = H5Sget_simple_extent_npoints(space);
  if (rows == 0) return;
  H5D_space_status_t status = H5D_SPACE_STATUS_NOT_ALLOCATED;
  const H5D_layout_t kind = H5Pget_layout(layout);
  const bool is_whole = kind == H5D_VIRTUAL ? has_all_sources(dataset, layout, space, what, depth)
                        : kind == H5D_CHUNKED
                            ? has_all_chunks(dataset, layout, space, what)
                            : H5Dget_space_status(dataset, &status) >= 0 && status != H5D_SPACE_STATUS_NOT_ALLOCATED;
  if (!is_whole) throw InputError(fmt::format("{} declares {} rows, but not all were written", what, rows));
}

}  // namespace

void check_storage(hid_t dataset, const std::string& what) { check_written(dataset, what, 0); }

}  // namespace hitweave::io
