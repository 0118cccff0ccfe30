#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "hitweave/reconstructor.hpp"
#include "io/reader.hpp"

namespace hitweave::io {

ColumnSpec event_column();

/// Tells apart the events of several runs, where an input has it.
ColumnSpec run_column();

/// The columns of a file's table that kernels read: all but `event` and the incidental ones.
bool is_hit_column(std::string_view name);

/// The schemas that an input of hits may have: that of events, with `event` and `run`, and those of a stream.
std::vector<Schema> forms_of(std::vector<Schema> event_forms, const std::vector<Schema>& stream_forms);

/// Whole events, with their numbers. The hits of a stream all belong to event 0.
struct EventBatch {
  Column numbers{"event", Type::int64};
  Column runs{"run", Type::int64};        ///< empty if the input has none
  std::vector<std::uint32_t> offsets{0};  ///< empty for a stream
  Table hits;
  Table labels;  ///< what else the input says of each event, for the `events` table
  std::vector<ColumnView> views;

  [[nodiscard]] std::size_t events() const { return numbers.size(); }

  [[nodiscard]] bool is_stream() const { return offsets.empty(); }

  /// Keeps the hits' columns and their memory.
  void clear();

  /// The same, but the hits get the hit columns of `shape` if they have others.
  void reset(std::span<const Column> shape, const Memory& memory);

  /// Valid until this batch changes.
  Batch view();
};

/// Events by their position in the input, from `first` up to but without `last`.
struct EventRange {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();

  /// From text such as 100:200, 100: or :200. An empty text is all.
  static EventRange from(std::string_view text);

  [[nodiscard]] bool is_open_ended() const { return last == EventRange{}.last; }
  [[nodiscard]] std::string text() const;
};

/// What a reader is to take of an input.
struct Reading {
  std::size_t max_event_rows = 0;
  EventRange range = {};
  bool groups_rows = false;  ///< rows of one event are brought together, wherever they stand
  double window_ns = 2400;   ///< how far out of time order the hits of a stream may be
};

/// Event numbers that have been seen, as runs of consecutive numbers.
class SeenEvents {
 public:
  /// False if the number was there already.
  bool insert(std::int64_t number);

 private:
  bool insert_out_of_order(std::int64_t number);

  /// Keeps memory bounded on sparse numbering: the run farthest from the newest is forgotten.
  static constexpr std::size_t kMostRuns = 1 << 20;
  std::deque<std::pair<std::int64_t, std::int64_t>> rising_;  // numbers that were the highest so far, as most are
  std::map<std::int64_t, std::int64_t> last_of_first_;
};

/// An input, batch by batch.
class EventSource {
 public:
  virtual ~EventSource() = default;

  /// Refills `batch` with events until either limit is reached. False if none were left.
  virtual bool read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) = 0;

  /// Including those before the range.
  [[nodiscard]] virtual std::uint64_t events_passed() const = 0;
  [[nodiscard]] virtual double share_read() const = 0;
  [[nodiscard]] virtual bool is_stream() const { return false; }
  [[nodiscard]] virtual bool has_runs() const { return false; }

  /// Whether it is a table that is read with this column.
  [[nodiscard]] virtual bool has_column(std::string_view /*name*/) const { return false; }

  /// Once the range is read: whether events follow it.
  virtual bool has_more() = 0;

  /// All that the hits come from.
  [[nodiscard]] virtual std::vector<Path> files() const = 0;

  /// Inputs of one form give results with the same columns.
  [[nodiscard]] virtual std::string form() const = 0;

  /// What was assumed about the input, for the user to check.
  [[nodiscard]] virtual std::vector<std::string> notices() const { return {}; }
};

/// Groups the rows of a hits table into events. An event's rows must stand together.
class EventReader : public EventSource {
 public:
  /// `table` was opened with `forms_of`, from `file`.
  EventReader(std::unique_ptr<TableReader> table, Path file, const Reading& reading);

  bool read(EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override;
  [[nodiscard]] std::uint64_t events_passed() const override { return events_passed_; }
  [[nodiscard]] double share_read() const override { return reader_->share_read(); }
  [[nodiscard]] bool is_stream() const override { return piece_.columns.front().name() != "event"; }
  [[nodiscard]] bool has_runs() const override { return has_column("run"); }
  [[nodiscard]] bool has_column(std::string_view name) const override { return piece_.find(name) != nullptr; }
  bool has_more() override;
  [[nodiscard]] std::vector<Path> files() const override { return {file_}; }
  [[nodiscard]] std::string form() const override { return is_stream() ? "a stream" : "a table of events"; }
  [[nodiscard]] std::vector<std::string> notices() const override { return reader_->notices(); }

 private:
  void copy_taken_rows(EventBatch& batch);
  bool read_piece();
  void find_ends();
  bool has_row(EventBatch& batch);
  void take_event(EventBatch& batch);
  void take_stream_rows(EventBatch& batch, std::size_t max_hits);

  std::unique_ptr<TableReader> reader_;
  Path file_;
  Reading reading_;
  Table piece_;
  std::size_t first_taken_row_ = 0;  // those from here to the next row are not yet in the batch
  std::size_t next_row_ = 0;
  std::span<const std::int64_t> numbers_, runs_;  // of the piece's rows
  std::vector<std::uint32_t> ends_;               // the rows at which its events end
  std::size_t next_end_ = 0;
  std::size_t last_hits_ = 0;
  std::uint64_t events_passed_ = 0;
  bool has_begun_ = false;
  std::map<std::int64_t, SeenEvents> seen_in_run_;
};

}  // namespace hitweave::io
