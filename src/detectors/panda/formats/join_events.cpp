#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core/stop.hpp"
#include "detectors/panda/formats/parts.hpp"

namespace hitweave::panda {
namespace {

/// The next events of one tracker.
class EventQueue {
 public:
  using Key = std::pair<std::int64_t, std::int64_t>;  // the run and the event

  struct Event {
    Key key;
    std::shared_ptr<const io::EventBatch> batch;
    std::size_t first, rows;
  };

  /// A tracker may lack so many events in a row, if their numbers have no order.
  static constexpr std::size_t kLookahead = 256;

  explicit EventQueue(const PartInput& input) : input_(&input) { fill(); }

  [[nodiscard]] bool is_empty() const { return events_.empty(); }
  [[nodiscard]] Key next() const { return events_.front().key; }
  [[nodiscard]] const std::string& measured() const { return measured_; }
  [[nodiscard]] bool rises() const { return rises_; }
  [[nodiscard]] bool falls() const { return falls_; }

  [[nodiscard]] bool has_soon(Key key) const {
    const auto end = events_.begin() + static_cast<std::ptrdiff_t>(std::min(kLookahead, events_.size()));
    return std::ranges::find(events_.begin(), end, key, &Event::key) != end;
  }

  /// `hits` may be null.
  void take(Table* hits) {
    const Event& event = events_.front();
    if (hits != nullptr) {
      const std::vector<Column>& own = event.batch->hits.columns;
      std::int64_t row = 0;
      for (const std::int32_t straw : own.front().values<std::int32_t>().subspan(event.first, event.rows)) {
        hits->columns[0].push_back(input_->part->channel_of(straw));
        hits->columns[1].push_back(row++);
      }
      hits->columns[2].append(own.back(), event.first, event.rows);
    }
    events_.pop_front();
    fill();
  }

 private:
  void fill() {
    constexpr std::size_t kEventsAtOnce = 4096;
    constexpr std::size_t kHitsAtOnce = 1 << 18;
    while (events_.size() < kLookahead && !has_ended_) {
      const auto batch = std::make_shared<io::EventBatch>();
      has_ended_ = !input_->source->read(*batch, kEventsAtOnce, kHitsAtOnce, nullptr);
      if (!batch->hits.columns.empty()) measured_ = batch->hits.columns.back().name();
      for (std::size_t i = 0; i < batch->events(); ++i) {
        const Key key{batch->runs.size() > 0 ? batch->runs.integer(i) : 0, batch->numbers.integer(i)};
        rises_ = rises_ && (events_.empty() || events_.back().key < key);
        falls_ = falls_ && (events_.empty() || events_.back().key > key);
        events_.push_back({key, batch, batch->offsets[i], batch->offsets[i + 1] - batch->offsets[i]});
      }
    }
  }

  const PartInput* input_;
  std::deque<Event> events_;
  std::string measured_ = "radius_cm";
  bool has_ended_ = false, rises_ = true, falls_ = true;
};

/// Both trackers list their events in one order, but either may lack some.
class JoinedEvents : public JoinedSource {
 public:
  JoinedEvents(std::vector<PartInput> inputs, const io::Reading& reading)
      : JoinedSource(std::move(inputs)), range_(reading.range) {
    for (const PartInput& input : inputs_) queues_.emplace_back(input);
    const std::string measured = queues_.front().is_empty() ? queues_.back().measured() : queues_.front().measured();
    if (!queues_.back().is_empty() && measured != queues_.back().measured())
      throw InputError(
          fmt::format("ft has {} and stt has {}; give both the same of the two", measured, queues_.back().measured()));
    shape_ = {{"channel", Type::int32}, {"row", Type::int64}, {measured, Type::float32}};
  }

  bool read(io::EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override {
    batch.reset(shape_, memory);
    for (; batch.events() < max_events && batch.hits.rows() < max_hits && passed_ < range_.last && has_more();
         ++passed_) {
      stop_if_asked();
      const EventQueue::Key key = next();
      if (!seen_[key.first].insert(key.second)) {
        throw InputError(
            fmt::format("ft and stt list their events in different orders, as at event {}. Sort both by event, or set "
                        "input.group_rows=true",
                        key.second));
      }
      const bool is_wanted = passed_ >= range_.first;
      for (EventQueue& queue : queues_) {
        if (!queue.is_empty() && queue.next() == key) queue.take(is_wanted ? &batch.hits : nullptr);
      }
      if (!is_wanted) continue;
      batch.numbers.push_back(key.second);
      if (has_runs()) batch.runs.push_back(key.first);
      batch.offsets.push_back(static_cast<std::uint32_t>(batch.hits.rows()));
    }
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return passed_; }
  [[nodiscard]] bool has_runs() const override { return inputs_.front().source->has_runs(); }
  bool has_more() override { return !queues_.front().is_empty() || !queues_.back().is_empty(); }

 private:
  [[nodiscard]] EventQueue::Key next() const {
    const EventQueue& a = queues_.front();
    const EventQueue& b = queues_.back();
    if (a.is_empty() || b.is_empty()) return (a.is_empty() ? b : a).next();
    if (a.rises() && b.rises()) return std::min(a.next(), b.next());
    if (a.falls() && b.falls()) return std::max(a.next(), b.next());
    return b.has_soon(a.next()) ? b.next() : a.next();
  }

  io::EventRange range_;
  std::vector<EventQueue> queues_;
  std::vector<Column> shape_;
  std::map<std::int64_t, io::SeenEvents> seen_;
  std::uint64_t passed_ = 0;
};

}  // namespace

std::unique_ptr<io::EventSource> join_events(std::vector<PartInput> inputs, const io::Reading& reading) {
  return std::make_unique<JoinedEvents>(std::move(inputs), reading);
}

}  // namespace hitweave::panda
