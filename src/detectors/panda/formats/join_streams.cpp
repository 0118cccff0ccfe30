// Streams are merged by their clocks and not by their stamps, so that bad stamps hold up no other input and a clock
// that restarts does so for all at once. No hit is dropped here; the kernels judge them as they do in one tracker's
// stream.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/stop.hpp"
#include "detectors/panda/formats/parts.hpp"
#include "hitweave/panda.hpp"
#include "io/stream_clock.hpp"
#include "io/time_origin.hpp"

namespace hitweave::panda {
namespace {

constexpr std::size_t kTile = compute::kTileRows;

/// How often the clock has restarted, and the latest good time since.
using Moment = std::pair<std::int64_t, double>;

/// One input's rows that are read and not yet merged.
class Feed {
 public:
  /// Gives the next rows' channels and stamps, or false at the end.
  using Read = std::function<bool(std::vector<std::int32_t>& channels, Column& stamps)>;

  Feed(Read read, double window_ns, io::TimeOrigin& origin)
      : window_(window_ns), read_(std::move(read)), origin_(&origin) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  [[nodiscard]] bool has_row() {
    while (next_ == moments_.size() && !(has_ended_ && next_ == times_.size())) refill();
    return next_ < moments_.size();
  }
  [[nodiscard]] Moment moment() const { return moments_[next_]; }
  [[nodiscard]] std::int64_t row() const { return first_row_ + static_cast<std::int64_t>(next_); }

  void take(Table& hits) {
    hits.columns[0].push_back(channels_[next_]);
    hits.columns[1].push_back(row());
    if (origin_->ns() == 0) {
      hits.columns[2].push_back(times_[next_]);
    } else {
      hits.columns[2].push_back(stamps_[next_]);
    }
    ++next_;
  }

 protected:
  /// Adds the moments of as many rows as can be judged.
  virtual void judge() = 0;

  /// How many rows before the next one it may still look at.
  [[nodiscard]] virtual std::size_t rows_kept() const { return 0; }

  double window_;
  std::vector<std::int32_t> channels_;
  std::vector<double> times_;
  std::vector<Moment> moments_;
  std::int64_t first_row_ = 0;
  Moment now_{0, compute::kEarliestClock};
  bool has_ended_ = false;

 private:
  void refill() {
    stop_if_asked();
    const auto dropped = static_cast<std::ptrdiff_t>(next_ - std::min(next_, rows_kept()));
    const auto drop = [&](auto&... columns) {
      (columns.erase(columns.begin(), columns.begin() + std::min(dropped, std::ssize(columns))), ...);
    };
    drop(channels_, times_, stamps_, moments_);
    first_row_ += dropped;
    next_ -= dropped;
    Column stamps{"time_ns", Type::float64};
    has_ended_ = has_ended_ || !read_(channels_, stamps);
    const std::shared_ptr<const Column> converted = origin_->converted(ColumnView(stamps));
    const std::span<const double> times =
        converted ? converted->values<double>() : std::as_const(stamps).values<double>();
    times_.insert(times_.end(), times.begin(), times.end());
    if (converted) std::ranges::copy(stamps.values<std::int64_t>(), std::back_inserter(stamps_));
    judge();
  }

  Read read_;
  io::TimeOrigin* origin_;
  std::vector<std::int64_t> stamps_;  // if they are whole numbers
  std::size_t next_ = 0;
};

class TrackerFeed : public Feed {
 public:
  using Feed::Feed;

 private:
  void judge() override {
    for (;;) {
      // The clock counts its rows from the start of the epoch, which may lie before or among those at hand.
      const std::int64_t ahead = epoch_row_ - first_row_;
      const auto skipped = static_cast<std::size_t>(std::max<std::int64_t>(ahead, 0));
      const auto first = static_cast<std::size_t>(std::max<std::int64_t>(-ahead, 0));
      const std::size_t rows = first + times_.size() - skipped;
      const std::optional<std::size_t> restart = clock_.read({{nullptr, channels_.data() + skipped, first, first},
                                                              {nullptr, times_.data() + skipped, first, first},
                                                              {},
                                                              {},
                                                              0,
                                                              rows},
                                                             has_ended_);
      const std::size_t settled = restart.value_or(
          has_ended_ ? rows : (clock_.end() - std::min<std::size_t>(clock_.end(), compute::kTilesAhead + 2)) * kTile);
      for (std::size_t row = first + moments_.size() - skipped; row < settled; ++row) {
        const double time = times_[moments_.size()];
        if (time > now_.second && time <= clock_[row / kTile + compute::kTilesAhead] + window_) now_.second = time;
        moments_.push_back(now_);
      }
      if (!restart) return clock_.forget_before(settled / kTile);
      epoch_row_ += static_cast<std::int64_t>(*restart);
      now_ = {now_.first + 1, compute::kEarliestClock};
      clock_.reset();
    }
  }

  [[nodiscard]] std::size_t rows_kept() const override { return compute::kTilesAhead * kTile; }

  tbb::task_arena readers_{1};
  io::StreamClock clock_{window_, *std::pmr::get_default_resource(), readers_};
  std::int64_t epoch_row_ = 0;
};

/// Candidates are too few for a clock of tiles, so each is judged by the next one.
class CandidateFeed : public Feed {
 public:
  using Feed::Feed;

 private:
  void judge() override {
    for (std::size_t row = moments_.size(); row + (has_ended_ ? 0 : 1) < times_.size(); ++row) {
      const double time = times_[row];
      const double next = row + 1 < times_.size() ? times_[row + 1] : time;
      const double late = now_.second - window_;
      const bool is_wild = !(std::abs(time) <= compute::kLongestTimeNs) ||
                           (next < time - window_ && next >= late && time > now_.second + window_);
      if (!is_wild && time < late && next < late && next > time) now_ = {now_.first + 1, time};
      if (!is_wild) now_.second = std::max(now_.second, time);
      moments_.push_back(now_);
    }
  }
};

class JoinedStreams : public JoinedSource {
 public:
  JoinedStreams(std::vector<PartInput> inputs, const io::Path& candidates, const io::Reading& reading)
      : JoinedSource(std::move(inputs)), range_(reading.range) {
    constexpr std::size_t kRowsAtOnce = 1 << 16;
    for (const PartInput& input : inputs_) {
      const auto read = [&input](std::vector<std::int32_t>& channels, Column& stamps) {
        io::EventBatch batch;
        if (!input.source->read(batch, 1, kRowsAtOnce, nullptr)) return false;
        if (batch.hits.find("time_ns") == nullptr)
          throw InputError(
              "the trackers' own streams need time_ns. A compact stream of panda is one table of channel and tick");
        for (const std::int32_t straw : batch.hits["straw"].values<std::int32_t>())
          channels.push_back(input.part->channel_of(straw));
        stamps = std::move(batch.hits["time_ns"]);
        return true;
      };
      feeds_.push_back(std::make_unique<TrackerFeed>(read, reading.window_ns, origin_));
    }
    if (candidates.empty()) return;
    other_files_.push_back(candidates);
    const std::shared_ptr<io::TableReader> table = io::open_table(candidates, "t0_candidates",
                                                                  {{"time_ns",
                                                                    Type::float64,
                                                                    ColumnSpec::Need::required,
                                                                    {"t0_ns", "timestamp_ns"},
                                                                    true,
                                                                    ColumnSpec::Role::clock}});
    own_notices_ = table->notices();
    const auto read = [table](std::vector<std::int32_t>& channels, Column& stamps) {
      Table piece = table->shape();
      const std::size_t rows = table->read(piece, kRowsAtOnce);
      channels.insert(channels.end(), rows, kCandidateChannel);
      stamps = std::move(piece.columns.front());
      return rows > 0;
    };
    feeds_.push_back(std::make_unique<CandidateFeed>(read, reading.window_ns, origin_));
  }

  bool read(io::EventBatch& batch, std::size_t /*max_events*/, std::size_t max_hits, const Memory& memory) override {
    const bool is_wanted = range_.first == 0 && range_.last > 0;
    Feed* feed = is_wanted ? earliest() : nullptr;
    batch.reset(std::vector<Column>{{"channel", Type::int32},
                                    {"row", Type::int64},
                                    {"time_ns", origin_.ns() == 0 ? Type::float64 : Type::int64}},
                memory);
    batch.offsets.clear();
    for (std::size_t rows = 0; feed != nullptr && rows < max_hits; ++rows, feed = earliest()) {
      require_same_epoch(*feed);
      feed->take(batch.hits);
    }
    if (batch.hits.rows() > 0) batch.numbers.push_back<std::int64_t>(0);
    has_begun_ = true;
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return has_begun_ ? 1 : 0; }
  [[nodiscard]] bool is_stream() const override { return true; }
  bool has_more() override { return range_.last == 0; }

 private:
  Feed* earliest() {
    Feed* best = nullptr;
    for (const std::unique_ptr<Feed>& feed : feeds_) {
      if (feed->has_row() && (best == nullptr || feed->moment() < best->moment())) best = feed.get();
    }
    return best;
  }

  /// Candidates that drop where the hits do not would all come too late to be used.
  void require_same_epoch(const Feed& feed) {
    const bool is_candidate = !other_files_.empty() && &feed == feeds_.back().get();
    if (!is_candidate) tracker_epoch_ = feed.moment().first;
    const auto trackers = std::span(feeds_).first(inputs_.size());
    if (feed.moment().first <= tracker_epoch_ ||
        std::ranges::any_of(trackers, [](const auto& own) { return own->has_row(); }))
      return;
    throw InputError(fmt::format(
        "{}: the times drop at row {}, counted from 0, where those of the hits do not. Sort the candidates by time",
        other_files_.front().string(), feed.row()));
  }

  io::EventRange range_;
  io::TimeOrigin origin_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::int64_t tracker_epoch_ = 0;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<io::EventSource> join_streams(std::vector<PartInput> inputs, const io::Path& candidates,
                                              const io::Reading& reading) {
  return std::make_unique<JoinedStreams>(std::move(inputs), candidates, reading);
}

}  // namespace hitweave::panda
