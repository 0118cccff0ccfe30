#include "hitweave/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "core/toml.hpp"
#include "hitweave/error.hpp"

namespace hitweave {
namespace {

/// `value` as the type of `setting`, where that loses nothing.
Setting::Value converted(const Setting& setting, const Setting::Value& value) {
  if (value.index() == setting.value.index()) return value;
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole != nullptr && std::holds_alternative<double>(setting.value)) return static_cast<double>(*whole);
  // A name such as 2023 is easily written without its quotes.
  if (whole != nullptr && std::holds_alternative<std::string>(setting.value)) return std::to_string(*whole);
  const auto* real = std::get_if<double>(&value);
  if (real != nullptr && std::holds_alternative<std::int64_t>(setting.value) && *real == std::floor(*real) &&
      std::abs(*real) <= 0x1p53) {
    return static_cast<std::int64_t>(*real);
  }
  constexpr std::array kKinds{"true or false", "a whole number", "a number", "text"};
  throw InputError(
      fmt::format("{} must be {}, not {}", setting.key, kKinds.at(setting.value.index()), toml_literal(value)));
}

}  // namespace

const Setting& Settings::at(std::string_view key) const {
  const auto found =
      std::find_if(settings_.begin(), settings_.end(), [&](const Setting& own) { return own.key == key; });
  if (found != settings_.end()) return *found;
  if (settings_.empty())
    throw InputError(fmt::format("unknown setting {}: start from default_conditions()", shown(key)));
  // People leave out the group as often as they mistype.
  const auto distance = [&](const Setting& own) {
    return std::min(edit_distance(key, own.key), 1 + edit_distance(key, own.key.substr(own.key.rfind('.') + 1)));
  };
  const Setting& nearest =
      *std::min_element(settings_.begin(), settings_.end(),
                        [&](const Setting& a, const Setting& b) { return distance(a) < distance(b); });
  throw InputError(fmt::format("unknown setting {}; the nearest is {}", shown(key), nearest.key));
}

void Settings::set(std::string_view key, const Setting::Value& value) {
  Setting& setting = settings_[&at(key) - settings_.data()];
  Setting::Value fitting = converted(setting, value);
  const auto* whole = std::get_if<std::int64_t>(&fitting);
  const auto* real = std::get_if<double>(&fitting);
  if (whole != nullptr || real != nullptr) {
    const double number = real != nullptr ? *real : static_cast<double>(*whole);
    if (!(number >= setting.lowest && number <= setting.highest)) {
      throw InputError(fmt::format("{} must be from {} to {}, not {}", key, setting.lowest, setting.highest, number));
    }
  }
  setting.value = std::move(fitting);
  setting.is_stated = true;
  for (const std::string& other : setting.replaces) {
    const std::size_t index = &at(other) - settings_.data();
    settings_[index] = defaults_[index];
  }
}

void Settings::parse(std::string_view key, std::string_view text) {
  if (std::holds_alternative<std::string>(at(key).value)) return set(key, std::string(text));
  const std::string word = lower_case(trimmed(text));
  if (word == "true" || word == "false") return set(key, word == "true");
  if (const auto number = to_number(word)) return set(key, *number);
  set(key, std::string(text));
}

void Settings::apply_toml(std::string_view document, std::string_view origin) {
  for_each_toml_value(parse_toml(document, origin), origin,
                      [this](const std::string& key, const Setting::Value& value) { set(key, value); });
}

std::string Settings::to_toml(bool with_help) const {
  std::string document;
  for (const Setting& setting : settings_) {
    const bool has_value = setting.has_value();
    if (with_help) {
      const bool bounded = setting.highest < std::numeric_limits<double>::max();
      document += fmt::format("{}# {}{}\n", document.empty() ? "" : "\n", setting.help,
                              bounded ? fmt::format(" From {} to {}.", setting.lowest, setting.highest) : "");
    }
    if (has_value || with_help)
      document += fmt::format("{}{} = {}\n", has_value ? "" : "# ", setting.key, toml_literal(setting.value));
  }
  return document;
}

}  // namespace hitweave
