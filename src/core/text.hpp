#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hitweave {

/// The items' names with commas between them, for messages.
template <class Items, class Name = std::identity>
std::string listed(const Items& items, Name name = {}) {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += ", ";
    text += std::invoke(name, item);
  }
  return text.empty() ? "none" : text;
}

std::string_view trimmed(std::string_view text);

/// The words of a list such as "a, b". Empty text is one empty word.
std::vector<std::string> split_at_commas(std::string_view text);

std::string lower_case(std::string_view text);

/// Foreign text made safe for a message: in quotes, cut short, with control characters escaped.
std::string shown(std::string_view text);

/// The number that the whole of `text` spells, whatever the locale.
std::optional<double> to_number(std::string_view text);

/// How many single-letter edits turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace hitweave
