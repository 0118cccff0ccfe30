#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "compute/arena.hpp"
#include "compute/stretch.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::compute {

/// Whole events of a batch, or a stretch of a stream, that go through the stages together. A stretch counts as one
/// event and has no offsets. All pointers are device pointers.
class Slice {
 public:
  int n_events = 0;
  int n_hits = 0;
  const std::uint32_t* event_offsets = nullptr;  ///< as in the batch: the first need not be 0
  std::vector<ColumnView> columns;               ///< from the slice's first hit on
  Stretch stretch = {};

  /// One for each result table. Kernels fill in all but the first, which is `events`.
  int* row_counts = nullptr;

  /// Null for an optional column that is absent.
  template <class T>
  [[nodiscard]] const T* input(std::size_t column) const {
    return column < columns.size() ? static_cast<const T*>(columns[column].data) : nullptr;
  }

  /// A visitor for an algorithm's list of result columns. `visit(table, name, pointer)` points to room for so many rows
  /// of the first tables. Later tables are left for another call, and a column that has its room keeps it.
  template <class... Counts>
  auto room_for(Counts... counts) {
    return [this, rows = std::array{static_cast<std::size_t>(counts)...}]<class T>(std::size_t table, const char* name,
                                                                                   T*& values) {
      if (table < rows.size()) values = static_cast<T*>(this->output(table, name, type_of<T>(), rows[table]));
    };
  }

  /// Keeps a copy of something plain from `enqueue` to `write_counted`.
  template <class T>
  void remember(const T& notes) {
    notes_.resize(sizeof(T));
    std::memcpy(notes_.data(), &notes, sizeof(T));
  }
  template <class T>
  [[nodiscard]] T recall() const {
    T notes;
    std::memcpy(&notes, notes_.data(), sizeof(T));
    return notes;
  }

  /// Forgets the last slice's outputs. The new ones will have the columns of `shape` and live in `arena`, or
  /// else behind the last rows of `in_place`.
  void begin(const Tables& shape, Arena& arena, Tables* in_place);
  [[nodiscard]] const void* output(std::size_t table, std::size_t column) const { return outputs_[table][column]; }

 private:
  void* output(std::size_t table, std::string_view column, Type type, std::size_t rows);

  const Tables* shape_ = nullptr;
  Arena* arena_ = nullptr;
  Tables* in_place_ = nullptr;
  std::vector<std::vector<void*>> outputs_;
  std::vector<std::byte> notes_;
};

/// An upper bound on the device memory that a slice takes, with its input and output.
struct Footprint {
  std::size_t per_slice, per_event, per_hit;
  std::size_t device_slice_scale = 1;  ///< for a detector whose slices need more hits than usual to fill a GPU
};

/// What an algorithm that takes streams needs of their slices.
struct StreamRules {
  std::size_t channel_column = 0, time_column = 0;
  double window_ns = 0;           ///< how far out of time order a hit may be
  double reach_ns = 0;            ///< no result depends on a hit that is further off in time
  std::size_t bunch_tiles = 1;    ///< slices begin and end at multiples of this many tiles
  double overlap_ns = 0;          ///< what such a bunch needs on either side of its own hits
  double from_ns = 0, to_ns = 0;  ///< the part of the stream that is wanted
  Footprint footprint = {};
  std::size_t least_hits = 0;  ///< that a slice should have room for, because of the overlap
};

/// A detector's reconstruction, ready to run on one device.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  [[nodiscard]] virtual Footprint footprint() const = 0;

  /// For a detector that declares a stream.
  [[nodiscard]] virtual StreamRules stream_rules() const { return {}; }

  /// Queues the stages for one slice. Several threads may call this at once, each with its own stream.
  virtual void enqueue(Stream& stream, Arena& scratch, Slice& slice) const = 0;

  /// Whether `enqueue` only counts the rows of some tables. Once the counts are on the host, and while the scratch
  /// memory is still as it was, `write_counted` then takes exactly that much room and queues the stages that fill it.
  [[nodiscard]] virtual bool counts_first() const { return false; }
  virtual void write_counted(Stream& /*stream*/, Slice& /*slice*/, std::span<const int> /*row_counts*/) const {}
};

}  // namespace hitweave::compute
