#pragma once

#include "io/writer.hpp"

namespace hitweave::io {

/// `shown_as` names the output in errors.
std::unique_ptr<Format> make_csv_folder_format(const Path& folder, const std::string& shown_as, bool gzip);
std::unique_ptr<Format> make_csv_file_format(const Path& file, const std::string& shown_as, bool gzip);

}  // namespace hitweave::io
