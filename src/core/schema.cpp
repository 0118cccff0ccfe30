#include "core/schema.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace hitweave {

ColumnSpec selector_column(std::string name, std::vector<std::string> aliases) {
  return {std::move(name),    Type::int32, ColumnSpec::Need::optional,
          std::move(aliases), false,       ColumnSpec::Role::selector};
}

const ResultSpec& spec_of(std::span<const ResultSpec> specs, std::string_view table) {
  return *std::ranges::find_if(specs, [&](const ResultSpec& spec) { return spec.columns.name == table; });
}

void pick_columns(const Schema& schema, std::span<const ColumnView> given, std::vector<ColumnView>& picked) {
  const auto refuse_without = [&](const ColumnSpec& spec) {
    throw InputError(fmt::format("the batch has no column {}; it has {}", spec.name, listed(given, &ColumnView::name)));
  };
  picked.clear();
  bool has_alternative = false;
  const ColumnSpec* missing = nullptr;
  for (const ColumnSpec& spec : schema) {
    const bool is_alternative = spec.need == ColumnSpec::Need::alternative;
    if ((is_alternative && has_alternative) || spec.need == ColumnSpec::Need::incidental) continue;
    const auto view =
        std::find_if(given.begin(), given.end(), [&](const ColumnView& own) { return own.name == spec.name; });
    if (view == given.end()) {
      if (spec.need == ColumnSpec::Need::required) refuse_without(spec);
      if (is_alternative && missing == nullptr) missing = &spec;
      continue;
    }
    if (view->type != spec.type && !(spec.role == ColumnSpec::Role::clock && view->type == Type::int64)) {
      throw InputError(fmt::format("column {} must be {}, not {}", spec.name, name_of(spec.type), name_of(view->type)));
    }
    has_alternative = has_alternative || is_alternative;
    picked.emplace_back(*view).name = spec.name;
  }
  if (missing != nullptr && !has_alternative) refuse_without(*missing);
}

}  // namespace hitweave
