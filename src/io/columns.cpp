#include "io/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.hpp"
#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

struct Unit {
  std::string_view name, quantity;
  double size;
};

constexpr std::array kUnits{Unit{"m", "length", 1e6},
                            Unit{"cm", "length", 1e4},
                            Unit{"mm", "length", 1e3},
                            Unit{"um", "length", 1},
                            Unit{"us", "time", 1e6},
                            Unit{"ns", "time", 1e3},
                            Unit{"ps", "time", 1},
                            Unit{"gev", "energy", 1e3},
                            Unit{"mev", "energy", 1},
                            Unit{"t", "field", 1e3},
                            Unit{"mt", "field", 1},
                            Unit{"deg", "angle", 1},
                            Unit{"rad", "angle", 57.29577951308232}};

/// A name without case or punctuation, apart from its unit: "Tube ID" is tubeid, "Radius [mm]" radius in mm.
struct Name {
  std::string stem;
  const Unit* unit = nullptr;

  explicit Name(std::string_view written) {
    std::string text = lower_case(written);
    for (const std::string_view micro : {"\xC2\xB5", "\xCE\xBC", "\xB5"}) {
      if (const auto at = text.find(micro); at != std::string::npos) text.replace(at, micro.size(), "u");
    }
    std::vector<std::string> words(1);
    for (const char letter : text) {
      if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
        words.back() += letter;
      } else if (!words.back().empty()) {
        words.emplace_back();
      }
    }
    if (words.back().empty()) words.pop_back();
    for (const Unit& known : kUnits) unit = words.size() > 1 && words.back() == known.name ? &known : unit;
    if (unit != nullptr) words.pop_back();
    for (const std::string& word : words) stem += word;
  }
};

/// The factor from the file's unit to the spec's, if `found` is a name of this column.
std::optional<double> factor_for(const Name& found, const ColumnSpec& spec) {
  const Name wanted(spec.name);
  const bool alias = std::any_of(spec.aliases.begin(), spec.aliases.end(),
                                 [&](const std::string& other) { return Name(other).stem == found.stem; });
  if (found.stem != wanted.stem && !alias) return std::nullopt;
  if (found.unit == nullptr || found.unit == wanted.unit) return 1;
  if (wanted.unit == nullptr || found.unit->quantity != wanted.unit->quantity) return std::nullopt;
  return found.unit->size / wanted.unit->size;
}

using Role = ColumnSpec::Role;

bool is_index(const std::string& name) {
  const std::string stem = Name(name).stem;
  return stem.empty() || stem == "index" || stem == "unnamed0" || stem == "indexlevel0";
}

/// Without a selector column a row applies to all of its values, so a misnamed one must not be taken as absent.
void refuse_overlooked_selector(const std::vector<FileColumn>& columns, const std::vector<Binding>& bindings,
                                const Schema& schema, std::string_view origin) {
  if (std::ranges::any_of(bindings, [](const Binding& own) { return own.spec.role == Role::identifier; })) return;
  std::vector<std::string> absent;
  for (const ColumnSpec& spec : schema) {
    const auto is_it = [&](const Binding& own) { return own.spec.name == spec.name; };
    if (spec.role == Role::selector && std::ranges::none_of(bindings, is_it)) absent.push_back(spec.name);
  }
  for (std::size_t i = 0; i < columns.size() && !absent.empty(); ++i) {
    if (columns[i].type == Type::text || is_index(columns[i].name) ||
        std::ranges::count(bindings, i, &Binding::source) > 0)
      continue;
    throw InputError(fmt::format(
        "{}: the column {} is unknown. If it means one of {}, rename it. If not, remove it; each row then stands for "
        "all values of those",
        origin, shown(columns[i].name), listed(absent)));
  }
}

void fit_to_types(std::vector<Binding>& bindings, const std::vector<FileColumn>& columns) {
  std::erase_if(bindings, [&](const Binding& own) {
    return own.spec.need == ColumnSpec::Need::incidental && columns[own.source].type == Type::text;
  });
  for (Binding& binding : bindings) {
    const Type stored = columns[binding.source].type;
    if (stored == Type::float32) binding.exact_below = 0x1p24;
    if (binding.spec.role == Role::clock && stored == Type::int64 && binding.factor == 1) binding.spec.type = stored;
  }
}

}  // namespace

std::vector<Binding> bind_columns(const std::vector<std::string>& names, const Schema& schema,
                                  std::string_view origin) {
  const std::vector<Name> parsed(names.begin(), names.end());
  std::vector<Binding> bindings;
  bool has_alternative = false;
  for (const ColumnSpec& spec : schema) {
    const bool is_alternative = spec.need == ColumnSpec::Need::alternative;
    if (is_alternative && has_alternative) continue;
    std::vector<Binding> found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (const auto factor = factor_for(parsed[i], spec)) found.push_back({spec, i, *factor});
    }
    // The documented name wins over aliases and other units.
    const auto is_exact = [&](const Binding& own) { return lower_case(names[own.source]) == spec.name; };
    if (std::any_of(found.begin(), found.end(), is_exact)) std::erase_if(found, std::not_fn(is_exact));
    if (found.size() > 1 && spec.need == ColumnSpec::Need::incidental) continue;
    if (found.size() > 1) {
      throw InputError(fmt::format("{}: columns {} and {} both look like {}; rename or remove one", origin,
                                   shown(names[found[0].source]), shown(names[found[1].source]), spec.name));
    }
    if (found.empty()) continue;
    bindings.push_back(found.front());
    has_alternative = has_alternative || is_alternative;
  }
  return bindings;
}

std::string missing_column(const std::vector<Binding>& bindings, const Schema& schema) {
  std::string alternatives;
  bool has_alternative = false;
  for (const ColumnSpec& spec : schema) {
    const bool bound =
        std::any_of(bindings.begin(), bindings.end(), [&](const Binding& own) { return own.spec.name == spec.name; });
    if (spec.need == ColumnSpec::Need::required && !bound) return spec.name;
    if (spec.need != ColumnSpec::Need::alternative) continue;
    alternatives += (alternatives.empty() ? "" : " or ") + spec.name;
    has_alternative = has_alternative || bound;
  }
  return has_alternative ? "" : alternatives;
}

std::vector<Binding> bind_all_columns(const std::vector<FileColumn>& columns, std::span<const Schema> schemas,
                                      std::string_view origin) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &FileColumn::name);
  std::vector<std::string> missing;
  for (const Schema& schema : schemas) {
    std::vector<Binding> bindings = bind_columns(names, schema, origin);
    const std::string lacked = missing_column(bindings, schema);
    if (lacked.empty()) {
      refuse_overlooked_selector(columns, bindings, schema, origin);
      fit_to_types(bindings, columns);
      return bindings;
    }
    if (std::ranges::count(missing, lacked) == 0) missing.push_back(lacked);
  }
  constexpr std::size_t kMostShown = 40;
  const std::span some(names.data(), std::min(names.size(), kMostShown));
  throw InputError(fmt::format("{}: there is no column {}; the columns are {}", origin, fmt::join(missing, ", nor "),
                               listed(some, shown)));
}

const char* why_unfit(const Binding& binding, double value) {
  if (!is_integer(binding.spec.type))
    return "where float32 is too coarse for drift times; store them as float64 or as 64-bit integers";
  if (binding.spec.role != Role::identifier || !std::isfinite(value) || std::abs(value) < binding.exact_below ||
      std::abs(value) >= 0x1p63)
    return "which is not a whole number in range";
  return binding.exact_below < 0x1p53 ? "where float32 cannot tell one number from the next; store them as integers"
                                      : "where float64 cannot tell one number from the next; store them as integers";
}

void convert_rows(const Binding& binding, const ColumnView& from, std::size_t first, std::size_t count, Column& to,
                  std::size_t row, const std::function<std::string(std::size_t)>& where) {
  visit_type(from.type, [&]<class Stored>(std::type_identity<Stored>) {
    const std::span values = std::span(static_cast<const Stored*>(from.data), from.size).subspan(first, count);
    if (from.type == to.type() && binding.factor == 1) {
      std::copy(values.begin(), values.end(), static_cast<Stored*>(to.data()) + row);
    } else if constexpr (std::is_arithmetic_v<Stored>) {
      visit_values(to, [&](auto converted) {
        for (std::size_t i = 0; i < count; ++i) {
          if (convert_number(binding, +values[i], converted[row + i])) continue;
          throw InputError(fmt::format("{}: {} is {}, {}", where(i), binding.spec.name, +values[i],
                                       why_unfit(binding, static_cast<double>(values[i]))));
        }
      });
    } else {
      throw InputError(fmt::format("{}: {} holds text, not numbers", where(0), binding.spec.name));
    }
  });
}

Table shape_of(const std::vector<Binding>& bindings) {
  Table table;
  for (const Binding& binding : bindings) table.columns.emplace_back(binding.spec.name, binding.spec.type);
  return table;
}

}  // namespace hitweave::io
