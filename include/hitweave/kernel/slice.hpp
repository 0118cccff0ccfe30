#pragma once

// What a step sees of the events that it works on. docs/kernels.md describes steps.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/stream_place.hpp"
#include "hitweave/table.hpp"

namespace hitweave {

/// How a result table hangs under an earlier one. In memory a count column divides its rows among the
/// parent's; in files each row carries the parent's keys instead.
struct Nesting {
  std::string parent;
  std::string count_column;
  std::string index_column = {};     ///< numbers the rows within their parent; empty if nothing refers to them
  bool first_column_is_key = false;  ///< rows below refer to them by that instead
  bool is_on_request = false;        ///< a result has it only if it is asked for by name
  bool has_own_count = false;        ///< and only then has the count column
};

}  // namespace hitweave

namespace hitweave::compute {

/// The whole events of a batch, or the part of a stream, that go through the steps together. A step asks it for its
/// tables and its scratch memory, and gets pointers on the device.
///
/// The library also calls a step with slices that have no memory, to learn its tables and their sizes. Every pointer is
/// null then. Names of tables and columns must last as long as the step, as string literals do.
class Slice {
 public:
  /// A table on the device. Event i has its rows from `event_offsets[i] - event_offsets[0]` on.
  struct Rows {
    std::size_t bound;             ///< the host knows only that there are no more rows than this
    int* count;                    ///< how many there are; null for `hits` and `events`, whose bounds are exact
    std::uint32_t* event_offsets;  ///< one more than there are events; null for `events` and for a stream's `hits`
    bool is_needed;                ///< if not, its columns have no memory, and kernels must leave them out
  };

  class Input;
  class Output;
  using LateWriter = std::function<void(Queue& queue, const Output& table)>;

  virtual ~Slice() = default;

  /// A part of a stream counts as one event.
  [[nodiscard]] virtual int n_events() const = 0;

  /// Nothing unless the hits are a stream's.
  [[nodiscard]] virtual const std::optional<StreamPlace>& stream() const = 0;

  /// `hits`, or a table of an earlier step.
  Input input(std::string_view table);

  /// Offers to write the columns of a table that was made only once its rows have their places in the result, which
  /// spares a CPU's threads a copy. The step still counts the rows at once, and its scratch memory lasts until then.
  /// `writer` must name the columns again, and write nothing past their last row. False if the offer is declined.
  bool write_late(std::string_view table, LateWriter writer) { return put_off(number_of(table), std::move(writer)); }

  /// A new table, with room for `bound` rows. The step's kernels must write its count and its event offsets.
  Output output(std::string_view table, std::size_t bound, const Nesting& nesting);

  /// The table `events`, to which any step may add columns.
  Output events();

  /// Points each of `buffers` to `count` values that are this step's own, and that hold anything at first.
  template <class... T>
  void scratch(std::size_t count, T*&... buffers) {
    ((buffers = static_cast<T*>(take_scratch(count * sizeof(T)))), ...);
  }

  /// Runs both functions, which ask for scratch buffers, and gives them the same memory. The step must never need what
  /// is in the buffers of both at once.
  template <class First, class Second>
  void overlay(First first, Second second) {
    const std::size_t start = scratch_taken();
    first();
    const std::size_t end_of_first = scratch_taken();
    set_scratch_taken(start);
    second();
    if (scratch_taken() < end_of_first) set_scratch_taken(end_of_first);
  }

  /// The buffers for prefix sums over `count` sizes, whose total the caller points somewhere.
  void scratch_for_sums(std::size_t count, PrefixSums& sums) {
    sums.count = static_cast<int>(count);
    scratch(count, sums.sizes);
    scratch(count + 1, sums.starts);
    scratch(count / kPrefixTile + 1, sums.tile_sums);
  }

 protected:
  /// Tables are known by their number in the slice.
  virtual std::size_t find_table(std::string_view name) = 0;
  [[nodiscard]] virtual std::size_t number_of(std::string_view name) const = 0;
  Output as_output(std::size_t table);
  virtual std::size_t add_table(std::string_view name, std::size_t bound, const Nesting& nesting) = 0;
  [[nodiscard]] virtual Rows rows_of(std::size_t table) const = 0;
  virtual std::optional<const void*> find_column(std::size_t table, std::string_view name, Type type,
                                                 bool is_required) = 0;
  virtual void* add_column(std::size_t table, std::string_view name, Type type) = 0;
  virtual bool put_off(std::size_t table, LateWriter writer) = 0;
  virtual void* take_scratch(std::size_t bytes) = 0;
  [[nodiscard]] virtual std::size_t scratch_taken() const = 0;
  virtual void set_scratch_taken(std::size_t bytes) = 0;
};

class Slice::Input : public Rows {
 public:
  /// A column that is missing, or of another type, is an `InputError`.
  template <class T>
  void column(std::string_view name, const T*& values) const {
    values = static_cast<const T*>(slice_->find_column(table_, name, type_of<T>(), true).value_or(nullptr));
  }

  /// False, and a null pointer, if it is missing.
  template <class T>
  bool optional_column(std::string_view name, const T*& values) const {
    const std::optional<const void*> found = slice_->find_column(table_, name, type_of<T>(), false);
    values = static_cast<const T*>(found.value_or(nullptr));
    return found.has_value();
  }

 private:
  friend Slice;
  Input(Slice& slice, std::size_t table) : Rows(slice.rows_of(table)), slice_(&slice), table_(table) {}

  Slice* slice_;
  std::size_t table_;
};

class Slice::Output : public Rows {
 public:
  template <class T>
  void column(std::string_view name, T*& values) const {
    values = static_cast<T*>(slice_->add_column(table_, name, type_of<T>()));
  }

  /// Prefix sums over the events that write this table's count and event offsets. `sizes` has each event's rows.
  [[nodiscard]] PrefixSums sums_of(int* sizes) const {
    PrefixSums sums{slice_->n_events(), sizes, reinterpret_cast<int*>(event_offsets), count, nullptr};
    slice_->scratch(sums.count / kPrefixTile + 1, sums.tile_sums);
    return sums;
  }

 private:
  friend Slice;
  Output(Slice& slice, std::size_t table) : Rows(slice.rows_of(table)), slice_(&slice), table_(table) {}

  Slice* slice_;
  std::size_t table_;
};

inline Slice::Input Slice::input(std::string_view table) { return {*this, find_table(table)}; }
inline Slice::Output Slice::as_output(std::size_t table) { return {*this, table}; }
inline Slice::Output Slice::events() { return {*this, find_table("events")}; }
inline Slice::Output Slice::output(std::string_view table, std::size_t bound, const Nesting& nesting) {
  return {*this, add_table(table, bound, nesting)};
}

}  // namespace hitweave::compute
