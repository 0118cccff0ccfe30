#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hitweave/kernel/slice.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// A column that a detector reads. The name ends in its unit; files may use another unit or an alias.
struct ColumnSpec {
  enum class Need : std::uint8_t {
    required,
    optional,
    alternative,  ///< the first of the alternatives that is present is read, and one must be
    incidental,   ///< tells how a file's rows are to be grouped, if it is there and holds numbers; no kernel reads it
  };

  /// What makes a column easy to misread.
  enum class Role : std::uint8_t {
    plain,
    identifier,  ///< numbers that were rounded on their way would merge
    clock,       ///< it needs fractions of a nanosecond however large it is, and may be in 64-bit integers
    selector,    ///< it names channels, and to overlook it would select many more
  };

  std::string name;
  Type type;
  Need need = Need::required;
  std::vector<std::string> aliases = {};

  /// A missing or out-of-range value becomes -1 or NaN, for the detector to set aside, instead of an error.
  bool lenient = false;
  Role role = Role::plain;
};

/// The incidental column that shows whether a file's entries are collisions or slices of time.
inline constexpr const char* kStampColumn = "timestamp_ns";

/// An optional column of a mask or the like. Without it, a row stands for all of its values.
ColumnSpec selector_column(std::string name, std::vector<std::string> aliases = {});

/// A file without a header has these columns in this order.
using Schema = std::vector<ColumnSpec>;

/// Fills `picked` with the schema's columns among `given`, in its order. A missing one or a wrong type is an error.
/// The views have the schema's own names, which outlive the caller's.
void pick_columns(const Schema& schema, std::span<const ColumnView> given, std::vector<ColumnView>& picked);

struct ResultSpec {
  Table columns;  ///< without rows
  Nesting nesting = {};
};

/// The table of this name, which must be there.
const ResultSpec& spec_of(std::span<const ResultSpec> specs, std::string_view table);

}  // namespace hitweave
