#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace hitweave::cli {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& document) {
  fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace hitweave::cli
