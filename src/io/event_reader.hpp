#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "hitweave/reconstructor.hpp"
#include "io/reader.hpp"

namespace hitweave::io {

/// Whole events, with their numbers. A piece of a stream is a part of event 0.
struct EventBatch {
  Column numbers{"event", Type::int64};
  std::vector<std::uint32_t> offsets{0};  ///< empty for a stream
  Table hits;
  std::vector<ColumnView> views;

  [[nodiscard]] std::size_t events() const { return numbers.size(); }

  [[nodiscard]] bool is_stream() const { return offsets.empty(); }

  /// Valid until this batch changes.
  Batch view();
};

/// Events by their position in the input, from `first` up to but without `last`.
struct EventRange {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
};

/// Event numbers that have been seen, as runs of consecutive numbers.
class SeenEvents {
 public:
  /// False if the number was there already.
  bool insert(std::int64_t number);

 private:
  /// Keeps memory bounded on sparse numbering: the run farthest from the newest is forgotten.
  static constexpr std::size_t kMostRuns = 1 << 20;
  std::map<std::int64_t, std::int64_t> last_of_first_;
};

/// Groups the rows of a hits table into events. An event's rows must stand together.
class EventReader {
 public:
  /// A table that lacks the columns of events but has `stream_columns` is read as a stream.
  EventReader(const Path& path, const Schema& hit_columns, std::size_t max_event_rows, EventRange range = {},
              const Schema& stream_columns = {});

  [[nodiscard]] bool is_stream() const { return piece_.columns.front().name() != "event"; }

  /// Refills `batch` with events until either limit is reached. False if none were left.
  bool read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory);

  /// Including those before the range.
  [[nodiscard]] std::uint64_t events_passed() const { return events_passed_; }
  [[nodiscard]] const TableReader& table() const { return *reader_; }

 private:
  bool has_row();
  void take_event(EventBatch* batch);
  void take_stream_rows(EventBatch& batch, std::size_t max_hits);

  std::unique_ptr<TableReader> reader_;
  std::size_t max_event_rows_;
  EventRange range_;
  Table piece_;
  std::size_t next_row_ = 0;
  std::uint64_t events_passed_ = 0;
  SeenEvents seen_;
};

}  // namespace hitweave::io
