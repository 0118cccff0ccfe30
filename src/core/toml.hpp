#pragma once

#include <toml++/toml.h>

#include <string_view>

namespace hitweave {

/// A syntax error is an `InputError` that names `origin` and the line.
toml::table parse_toml(std::string_view document, std::string_view origin);

}  // namespace hitweave
