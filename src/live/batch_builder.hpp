#pragma once

#include <set>
#include <string>

#include "flow/plan.hpp"
#include "io/columns.hpp"
#include "live/message.hpp"

namespace hitweave::live {

/// What the `owner` of a live batch points to.
struct LiveBatch : io::EventBatch {
  Clock::time_point opened;
  std::string form;  ///< messages share a batch only if they have the same
  std::shared_ptr<const flow::Plan> plan;
  bool has_runs = false;
  std::size_t messages = 0;
  std::optional<std::int64_t> clock_ns;
  bool begins_stream = false, ends_stream = false;
};

/// The columns of one message, checked against what a detector reads. The message has to outlive this.
class Delivery {
 public:
  /// `taken_names` are the columns of the result's `events`, which a label cannot have.
  Delivery(const Header& header, Frames& frames, const Detector& detector, const std::set<std::string>& taken_names);

  [[nodiscard]] bool is_stream() const { return events_.empty(); }
  [[nodiscard]] bool has_columns() const { return !hits_.empty(); }
  [[nodiscard]] std::size_t events() const { return is_stream() ? 0 : events_.front().size; }
  [[nodiscard]] std::size_t hits() const { return has_columns() ? hits_.front().size : 0; }
  [[nodiscard]] const std::string& form() const { return form_; }

  /// Gives an empty batch this form.
  void begin(LiveBatch& batch, const Memory& memory) const;

  /// After an `InputError`, the batch is as it was.
  void append_to(LiveBatch& batch) const;

 private:
  void bind_hits(const Detector& detector);
  void bind_events(const Detector& detector, const std::set<std::string>& taken_names);
  void append_events(LiveBatch& batch) const;

  std::vector<ColumnView> hits_, events_;
  std::vector<io::Binding> bindings_;
  std::vector<io::Binding> keys_;  // event, and perhaps run
  std::vector<ColumnView> labels_;
  Column counts_{"n_hits", Type::uint32};
  std::optional<std::int64_t> clock_ns_;
  bool ends_stream_;
  std::string form_;
};

}  // namespace hitweave::live
