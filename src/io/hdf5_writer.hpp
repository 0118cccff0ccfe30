#pragma once

#include "io/writer.hpp"

namespace hitweave::io {

/// A group for each table and a dataset for each column. `shown_as` names the output in errors.
std::unique_ptr<Format> make_hdf5_format(const Path& file, const std::string& shown_as);

/// For a program to call first. HDF5 1.10 crashes in its clean-up at exit if it has failed to close a
/// file, as on a full disk.
void skip_hdf5_cleanup_at_exit();

}  // namespace hitweave::io
