#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "compute/arena.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::compute {

/// Whole events of a batch that go through the stages together. All pointers are device pointers.
class Slice {
 public:
  int n_events = 0;
  int n_hits = 0;
  const std::uint32_t* event_offsets = nullptr;  ///< as in the batch: the first need not be 0
  std::vector<ColumnView> columns;               ///< from the slice's first hit on

  /// One for each result table. Kernels fill in all but the first, which is `events`.
  int* row_counts = nullptr;

  /// Room for `rows` values of a result column.
  template <class T>
  T* output(std::size_t table, std::string_view column, std::size_t rows) {
    return static_cast<T*>(output(table, column, type_of<T>(), rows));
  }

  /// Forgets the last slice's outputs. The new ones will have the columns of `shape` and live in `arena`.
  void begin(const Tables& shape, Arena& arena);
  [[nodiscard]] const void* output(std::size_t table, std::size_t column) const { return outputs_[table][column]; }

 private:
  void* output(std::size_t table, std::string_view column, Type type, std::size_t rows);

  const Tables* shape_ = nullptr;
  Arena* arena_ = nullptr;
  std::vector<std::vector<void*>> outputs_;
};

/// An upper bound on the device memory that a slice takes, with its input and output.
struct Footprint {
  std::size_t per_slice, per_event, per_hit;
};

/// A detector's reconstruction, ready to run on one device.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  [[nodiscard]] virtual Footprint footprint() const = 0;

  /// Queues the stages for one slice. Several threads may call this at once, each with its own stream.
  virtual void enqueue(Stream& stream, Arena& scratch, Slice& slice) const = 0;
};

}  // namespace hitweave::compute
