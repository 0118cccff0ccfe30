#pragma once

#include <cstddef>
#include <string>

#include "io/hdf5_handle.hpp"

namespace hitweave::io {

inline constexpr std::size_t kMostChunkBytes = 256 << 20;

/// Refuses a dataset that has rows which nobody wrote, or chunks beyond the limit. HDF5 itself would read zeros for the
/// former, also where the source of a virtual dataset is missing. `what` names it in errors.
void check_storage(hid_t dataset, const std::string& what);

}  // namespace hitweave::io
