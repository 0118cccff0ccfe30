#pragma once

// Finding a schema's columns among a file's, and putting a file's values into them.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/schema.hpp"
#include "core/visit.hpp"

namespace hitweave::io {

/// One column of a file that is read.
struct Binding {
  ColumnSpec spec;
  std::size_t source;  // its position in the file
  double factor = 1;   // to the spec's unit
};

/// The schema's columns among `names`, in the schema's order. Letter case, aliases and other units
/// are understood. Throws if a column is there twice.
std::vector<Binding> bind_columns(const std::vector<std::string>& names, const Schema& schema, std::string_view origin);

/// The name of a needed column that is not among the bindings, or an empty string.
std::string missing_column(const std::vector<Binding>& bindings, const Schema& schema);

/// `bind_columns` for the first schema that lacks no column. If there is none, an error lists those present.
std::vector<Binding> bind_all_columns(const std::vector<std::string>& names, std::span<const Schema> schemas,
                                      std::string_view origin);

Table shape_of(const std::vector<Binding>& bindings);

/// Converts a number from a file to its column's unit and type. False if it does not fit.
template <class T, class Number>
bool convert_number(const Binding& binding, Number value, T& stored) {
  if constexpr (std::is_floating_point_v<T>) {
    const double scaled = static_cast<double>(value) * binding.factor;
    constexpr double kLargest = std::numeric_limits<T>::max();
    stored = std::abs(scaled) > kLargest * (1 + 0x1p-25) ? static_cast<T>(scaled * HUGE_VAL) : static_cast<T>(scaled);
    return true;
  } else if constexpr (std::is_integral_v<T>) {
    bool fits = true;
    if constexpr (std::is_floating_point_v<Number>) {
      if (std::isfinite(value) && value != std::floor(value)) return false;
      fits = std::abs(value) <= 0x1p53;  // beyond, the file may have rounded it
    } else {
      fits = std::in_range<std::int64_t>(value);
    }
    fits = fits && std::in_range<T>(static_cast<std::int64_t>(value));
    stored = static_cast<T>(fits ? static_cast<std::int64_t>(value) : -1);
    return fits || binding.spec.lenient;
  }
  return false;
}

template <class Number>
bool store_number(const Binding& binding, Column& column, std::size_t row, Number value) {
  return visit_type(column.type(), [&]<class T>(std::type_identity<T>) {
    return convert_number(binding, value, static_cast<T*>(column.data())[row]);
  });
}

}  // namespace hitweave::io
