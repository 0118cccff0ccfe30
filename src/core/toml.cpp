#include "core/toml.hpp"

#include <fmt/format.h>

#include <sstream>

#include "core/text.hpp"
#include "hitweave/error.hpp"

namespace hitweave {

toml::table parse_toml(std::string_view document, std::string_view origin) {
  try {
    return toml::parse(document);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}, line {}: {}", origin, error.source().begin.line, error.description()));
  }
}

void for_each_toml_value(const toml::table& table, std::string_view origin,
                         const std::function<void(const std::string&, const Setting::Value&)>& visit,
                         const std::string& prefix) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (const toml::table* inner = node.as_table()) {
      for_each_toml_value(*inner, origin, visit, key + ".");
      continue;
    }
    try {
      node.visit([&]<class Node>(const Node& leaf) {
        if constexpr (toml::is_string<Node> || toml::is_number<Node> || toml::is_boolean<Node>) {
          visit(key, leaf.get());
        } else {
          throw InputError(fmt::format("{} must be a single number, text or flag", shown(key)));
        }
      });
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", origin, node.source().begin.line, error.what()));
    }
  }
}

std::string toml_text(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string toml_literal(const Setting::Value& value) {
  return std::visit([](const auto& own) { return toml_text(toml::value(own)); }, value);
}

}  // namespace hitweave
