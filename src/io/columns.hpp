#pragma once

// Finding a schema's columns among a file's, and putting a file's values into them.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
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
  std::size_t source;           // its position in the file
  double factor = 1;            // to the spec's unit
  double exact_below = 0x1p53;  // from here on, the file's floating-point type skips whole numbers
};

/// A column as a file has it.
struct FileColumn {
  std::string name;
  Type type;
};

/// The schema's columns among `names`, in the schema's order. Letter case, aliases and other units
/// are understood. Throws if a column is there twice.
std::vector<Binding> bind_columns(const std::vector<std::string>& names, const Schema& schema, std::string_view origin);

/// The name of a needed column that is not among the bindings, or an empty string.
std::string missing_column(const std::vector<Binding>& bindings, const Schema& schema);

/// `bind_columns` for the first schema that lacks no column, fitted to the file's types. If there is none, an error
/// lists those present.
std::vector<Binding> bind_all_columns(const std::vector<FileColumn>& columns, std::span<const Schema> schemas,
                                      std::string_view origin);

/// Why `convert_number` refused a value, to follow "COLUMN is VALUE, ".
const char* why_unfit(const Binding& binding, double value);

Table shape_of(const std::vector<Binding>& bindings);

/// Converts a number from a file to its column's unit and type. False if it does not fit.
template <class T, class Number>
bool convert_number(const Binding& binding, Number value, T& stored) {
  if constexpr (std::is_floating_point_v<T>) {
    const double scaled = static_cast<double>(value) * binding.factor;
    constexpr double kLargest = std::numeric_limits<T>::max();
    stored = std::abs(scaled) > kLargest * (1 + 0x1p-25) ? static_cast<T>(scaled * HUGE_VAL) : static_cast<T>(scaled);
    // A time's floating-point steps may be half a nanosecond at most. Kernels set aside the times that are too large
    // even for float64.
    return !(binding.spec.role == ColumnSpec::Role::clock && binding.exact_below < 0x1p53 && std::isfinite(scaled) &&
             std::abs(scaled) >= binding.exact_below / 2);
  } else if constexpr (std::is_integral_v<T>) {
    bool fits = true;
    if constexpr (std::is_floating_point_v<Number>) {
      if (std::isfinite(value) && value != std::floor(value)) return false;
      fits = std::abs(value) < binding.exact_below;
      const bool is_rounded = !fits && std::abs(value) <= static_cast<double>(std::numeric_limits<T>::max());
      if (is_rounded && binding.spec.role == ColumnSpec::Role::identifier) return false;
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

/// Converts `count` values from `first` on into `row` and the rows after it. For one that does not fit, `where` gets
/// its place among them, and names it in the `InputError`.
void convert_rows(const Binding& binding, const ColumnView& from, std::size_t first, std::size_t count, Column& to,
                  std::size_t row, const std::function<std::string(std::size_t)>& where);

}  // namespace hitweave::io
