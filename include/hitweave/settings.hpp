#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hitweave {

/// One named value. Its default fixes its type.
struct Setting {
  using Value = std::variant<bool, std::int64_t, double, std::string>;

  std::string key;
  Value value;
  std::string help;
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();

  /// False for a condition of the run, such as the field. Until that is stated, its value serves the simulation alone.
  bool has_default = true;
  bool is_stated = false;

  /// The keys that stand for the same condition, and that setting this one takes back.
  std::vector<std::string> replaces = {};

  [[nodiscard]] bool has_value() const { return has_default || is_stated; }
};

/// A closed set of settings. An unknown key, a wrong type or a value out of range is an `InputError`.
class Settings {
 public:
  Settings() = default;
  explicit Settings(std::vector<Setting> defaults) : settings_(std::move(defaults)) {}

  void set(std::string_view key, const Setting::Value& value);

  /// Reads the value from text, as `--set key=text` does.
  void parse(std::string_view key, std::string_view text);

  /// Applies every key of a TOML document. `origin` names it in errors.
  void apply_toml(std::string_view document, std::string_view origin);

  /// All settings as TOML, one dotted key a line, optionally under their help. Conditions that are not stated are
  /// left out, or with the help are comments.
  [[nodiscard]] std::string to_toml(bool with_help) const;

  [[nodiscard]] bool flag(std::string_view key) const { return std::get<bool>(at(key).value); }
  [[nodiscard]] std::int64_t integer(std::string_view key) const { return std::get<std::int64_t>(at(key).value); }
  [[nodiscard]] double number(std::string_view key) const { return std::get<double>(at(key).value); }
  [[nodiscard]] const std::string& text(std::string_view key) const { return std::get<std::string>(at(key).value); }
  [[nodiscard]] const Setting& at(std::string_view key) const;
  [[nodiscard]] const std::vector<Setting>& all() const { return settings_; }

 private:
  std::vector<Setting> settings_;
  std::vector<Setting> defaults_ = settings_;
};

}  // namespace hitweave
