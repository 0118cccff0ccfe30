#pragma once

#include "io/writer.hpp"

namespace hitweave::io {

/// A group for each table and a dataset for each column. `shown_as` names the output in errors.
std::unique_ptr<Format> make_hdf5_format(const Path& file, const std::string& shown_as);

}  // namespace hitweave::io
