// Prints the seconds that H5Dread alone takes for every column of a file's table `hits`, with the library that hitweave
// uses and into memory that is used again. No program that reads the file through HDF5 can be faster.

#include <fmt/format.h>

#include <chrono>
#include <vector>

#include "io/hdf5_handle.hpp"

using hitweave::io::Handle;

namespace {

herr_t read_column(hid_t table, const char* name, const H5L_info_t* /*link*/, void* /*data*/) {
  constexpr hsize_t kRowsAtOnce = 1 << 17;
  const Handle column(H5Dopen2(table, name, H5P_DEFAULT));
  const Handle type(H5Dget_type(column));
  const Handle in_file(H5Dget_space(column));
  const auto rows = static_cast<hsize_t>(H5Sget_simple_extent_npoints(in_file));
  std::vector<char> values(kRowsAtOnce * H5Tget_size(type));
  for (hsize_t first = 0; first < rows; first += kRowsAtOnce) {
    const hsize_t count = std::min(kRowsAtOnce, rows - first);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr);
    if (H5Dread(column, type, Handle(H5Screate_simple(1, &count, nullptr)), in_file, H5P_DEFAULT, values.data()) < 0)
      return -1;
  }
  return 0;
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    fmt::print(stderr, "usage: hdf5_read FILE\n");
    return 2;
  }
  const auto started = std::chrono::steady_clock::now();
  const Handle file(H5Fopen(words[1], H5F_ACC_RDONLY, H5P_DEFAULT));
  if (H5Literate(Handle(H5Gopen2(file, "hits", H5P_DEFAULT)), H5_INDEX_NAME, H5_ITER_INC, nullptr, read_column,
                 nullptr) < 0)
    return 1;
  fmt::print("{:.2f}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
}
