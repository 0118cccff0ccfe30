#include "core/conditions.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hitweave {

const Table* table_in(const Conditions& conditions, std::string_view key) {
  const auto found = conditions.tables.find(key);
  return found == conditions.tables.end() ? nullptr : &found->second;
}

Setting without_default(Setting setting, std::vector<std::string> replaces) {
  setting.has_default = false;
  setting.replaces = std::move(replaces);
  return setting;
}

bool is_stated(const Conditions& conditions, std::string_view key) {
  const Setting& setting = conditions.settings.at(key);
  return conditions.tables.contains(key) || (setting.is_stated && setting.value != Setting::Value(std::string()));
}

double Row::number(std::string_view column) const {
  constexpr double kLargest = 1e9;
  const double value = (*table_)[column].number(index_);
  if (!(std::abs(value) < kLargest)) fail(fmt::format("{} is {}", column, value));
  return value;
}

double Row::number_or(std::string_view column, double fallback) const {
  return table_->find(column) != nullptr ? number(column) : fallback;
}

int Row::integer(std::string_view column, int lowest, int highest) const {
  const double value = number(column);
  if (value != std::floor(value) || value < lowest || value > highest) {
    fail(fmt::format("{} must be a whole number from {} to {}, not {}", column, lowest, highest, value));
  }
  return static_cast<int>(value);
}

void Row::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}, data row {}: {}", table_->name, index_ + 1, cause));
}

}  // namespace hitweave
