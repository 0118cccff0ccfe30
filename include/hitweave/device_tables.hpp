#pragma once

// Hits and results that stay in device memory. See `Reconstructor::enqueue`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// Like a `Batch`, but the offsets and the columns' values are on the device. The offsets begin at 0.
struct DeviceBatch {
  std::span<const std::uint32_t> event_offsets;
  std::span<const ColumnView> columns;
};

/// All pointers are the device's. A column's `size` is the room that it has, and `*rows` of that are used.
struct DeviceTable {
  std::string name;
  std::vector<ColumnView> columns;
  const int* rows;
  const std::uint32_t* event_offsets;  ///< where each event's rows begin, and the last one's end; null for `events`

  /// Throws, listing the columns, if there is no such column.
  [[nodiscard]] const ColumnView& operator[](std::string_view column) const;

  /// Throws unless `T` is the column's type.
  template <class T>
  [[nodiscard]] const T* values(std::string_view column) const {
    return static_cast<const T*>(data(column, type_of<T>()));
  }

 private:
  [[nodiscard]] const void* data(std::string_view column, Type type) const;
};

/// A result that work on the same queue may read at once. Copies share its memory, which later results use again once
/// the last copy is gone. Work on any other queue must have ended by then.
class DeviceTables {
 public:
  struct Contents;
  explicit DeviceTables(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  [[nodiscard]] const std::vector<DeviceTable>& tables() const;
  [[nodiscard]] const DeviceTable& operator[](std::string_view table) const;
  [[nodiscard]] const DeviceInfo& device() const;

  /// On the device: 1 if the event offsets did not rise from 0 to at most the columns' size. All events are then
  /// empty, and the calls below throw an `InputError`.
  [[nodiscard]] const int* is_refused() const;

  /// Returns when the tables are complete on the device.
  void wait() const;

  /// These wait for the result, and bring to the host what they need: the row counts, a few columns, or everything.
  [[nodiscard]] std::size_t rows(std::string_view table) const;
  [[nodiscard]] HealthMonitor judge() const;
  [[nodiscard]] Tables download() const;

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace hitweave
