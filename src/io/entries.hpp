#pragma once

// Tables whose entries may hold arrays, as ROOT's trees and Arrow's lists do.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "io/event_reader.hpp"

namespace hitweave::io {

/// The columns of one table, entry by entry. Arrays give a row for each element, beside which single values repeat.
class Entries {
 public:
  virtual ~Entries() = default;

  [[nodiscard]] virtual Table shape() const = 0;
  [[nodiscard]] virtual std::int64_t entries() const = 0;
  [[nodiscard]] virtual bool is_array(std::size_t column) const = 0;

  /// Returns the number of rows of this entry. Entries are loaded in rising order.
  virtual std::size_t load(std::int64_t entry) = 0;

  /// Writes `count` of the loaded entry's values of one column, from `first` on, to `row` and the rows after it.
  virtual void copy(std::size_t column, std::size_t first, std::size_t count, Column& to, std::size_t row) = 0;

  [[nodiscard]] virtual std::string where(std::int64_t entry) const = 0;
};

/// `bind_all_columns`, or every column for an empty schema. A table with arrays and no `event` gets the entry's number
/// as that, whose source is the one after the last column.
std::vector<Binding> bind_entry_columns(std::vector<FileColumn> columns, bool has_arrays,
                                        std::span<const Schema> schemas, std::string_view origin);

std::unique_ptr<TableReader> rows_of(std::unique_ptr<Entries> entries);

using EntriesOpener = std::function<std::unique_ptr<Entries>(std::span<const Schema>)>;

/// For a table with an event in each entry, which keeps the empty ones and can skip ahead. Null for any other, and if
/// `open` gives null. Entries that are slices of time become one stream. `schemas` are from `forms_of`.
std::unique_ptr<EventSource> events_of(const EntriesOpener& open, const Path& file, std::span<const Schema> schemas,
                                       const Reading& reading);

}  // namespace hitweave::io
