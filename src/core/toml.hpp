#pragma once

#include <toml++/toml.h>

#include <functional>
#include <string>
#include <string_view>

#include "hitweave/settings.hpp"

namespace hitweave {

/// A syntax error is an `InputError` that names `origin` and the line.
toml::table parse_toml(std::string_view document, std::string_view origin);

/// Visits the values by their dotted keys, in alphabetical order. An `InputError` gains `origin` and the line.
void for_each_toml_value(const toml::table& table, std::string_view origin,
                         const std::function<void(const std::string&, const Setting::Value&)>& visit,
                         const std::string& prefix = "");

std::string toml_text(const toml::node& node);
std::string toml_literal(const Setting::Value& value);

}  // namespace hitweave
