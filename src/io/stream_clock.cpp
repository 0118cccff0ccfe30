#include "io/stream_clock.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

constexpr std::size_t kRows = compute::kTileRows;

/// A burst of bad stamps may be this long. A longer one counts as a clock of its own.
constexpr std::size_t kLookaheadTiles = 64;

/// The reading of a tile without a usable stamp.
constexpr double kNoReading = compute::kEarliestClock;

bool is_usable(double time) { return std::abs(time) <= compute::kLongestTimeNs; }

/// The median of a tile's last times, so that a few wild stamps do not count.
double reading_of(const Stamps& stamps, std::size_t tile) {
  std::array<double, 8> times{};
  times.fill(kNoReading);
  std::size_t count = 0;
  const std::size_t end = std::min((tile + 1) * kRows, stamps.rows);
  const double near = stamps.counter_ns > 0 ? stamps.counter[end - 1] * stamps.counter_ns : 0;
  for (std::size_t row = end; row > tile * kRows && count < times.size();) {
    const double time = stamps.time_at(--row, near);
    if (is_usable(time)) times[count++] = time;
  }
  if (!std::ranges::is_sorted(times, std::greater())) std::ranges::sort(times, std::greater());
  return times[count / 2];
}

/// Stamps that have passed through float32 or a spreadsheet mostly repeat, and otherwise move in large steps.
void refuse_coarse_stamps(const Stamps& stamps, std::size_t first_row, std::size_t last_row, double now) {
  constexpr double kCoarseNs = 16;  // 0.3 mm of drift
  constexpr std::size_t kFewestSteps = 6;
  std::size_t steps = 0;
  double finest = compute::kLongestTimeNs;
  for (std::size_t row = first_row + 1; row < last_row; ++row) {
    const double step = std::abs(stamps.time_at(row, now) - stamps.time_at(row - 1, now));
    if (!(step > 0)) continue;
    if (step < kCoarseNs) return;
    finest = std::min(finest, step);
    ++steps;
  }
  if (steps < kFewestSteps || 2 * steps > last_row - first_row) return;
  throw InputError(fmt::format(
      "the stream's times move in steps of {} ns near {} ns, which is too coarse for drift times. Were they "
      "stored as float32, or rounded? Keep them as float64 or as 64-bit integers",
      finest, stamps.time_at(first_row, now)));
}

/// A compact stream's readings are taken before it is known how often its counter has wrapped.
void unwrap(std::span<double> readings, double counter_ns, double now) {
  if (counter_ns == 0 || now == compute::kEarliestClock) return;
  for (double& reading : readings)
    reading = unwrapped_ns(static_cast<std::uint32_t>(std::llround(reading / counter_ns)), counter_ns, now);
}

}  // namespace

void StreamClock::take_readings(const Stamps& stamps, std::size_t last_tile) {
  const std::size_t known = readings_.size();
  readings_.resize(last_tile - first_tile_);
  // Each read misses the cache, and a GPU is idle until all are done.
  constexpr std::size_t kTilesPerTask = 4096;
  const auto read = [&](const tbb::blocked_range<std::size_t>& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) readings_[i] = reading_of(stamps, first_tile_ + i);
  };
  const tbb::blocked_range<std::size_t> all(known, readings_.size(), kTilesPerTask);
  if (all.is_divisible()) {
    readers_.execute([&] { tbb::parallel_for(all, read); });
  } else {
    read(all);
  }
}

/// The lowest of these readings that the clock could go on with; none if all have dropped.
std::optional<double> StreamClock::lowest_ahead(std::span<const double> readings) const {
  std::optional<double> lowest;
  for (const double reading : readings) {
    if (reading >= clocks_.back() - window_) lowest = std::min(lowest.value_or(reading), reading);
  }
  return lowest;
}

/// Stamps that have jumped ahead are bad if they drop back, by far more than they otherwise advance in a tile.
bool StreamClock::drops_back(std::span<const double> readings) const {
  constexpr double kAbrupt = 8;
  const double now = clocks_.back();
  const double lowest = lowest_ahead(readings).value_or(readings.front());
  const auto back = std::ranges::find_if(
      readings, [&](double reading) { return reading >= now - window_ && reading <= lowest + window_; });
  if (back == readings.begin()) return false;
  // The stream's last tile may be short, so it does not show how fast the stamps advance.
  const double pace = readings.end() - back > 3 ? std::max(std::abs(back[1] - back[0]), std::abs(back[2] - back[1]))
                                                : now - clocks_[clocks_.size() - 2];
  return std::min(readings.front() - *back, std::abs(back[-1] - *back)) > kAbrupt * pace;
}

/// For a tile that ends in bad stamps: the latest of its others.
double StreamClock::clock_within_burst(const Stamps& stamps, std::span<const double> readings) const {
  const std::size_t tile = end() - 1;
  const double ceiling = lowest_ahead(readings).value_or(clocks_.back());
  double latest = clocks_.back();
  for (std::size_t row = tile * kRows; row < std::min((tile + 1) * kRows, stamps.rows); ++row) {
    const double time = stamps.time_at(row, clocks_.back());
    if (time <= ceiling) latest = std::max(latest, time);
  }
  return latest;
}

/// Whether readings that have dropped go on in order, and do not leap back to the clock as after a burst.
bool StreamClock::counts_anew(std::span<const double> readings, bool stream_ends) const {
  constexpr std::size_t kFewestTiles = 4;
  const double now = clocks_.back();
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const double step = readings[i] - readings[i - 1];
    if (readings[i] >= now - window_) return i >= kFewestTiles && step < (now - readings.front()) / 2;
    if (step < -window_) return i >= kFewestTiles;
  }
  return stream_ends || readings.size() >= kFewestTiles;
}

/// Looks in the tile that has dropped and in the one before it.
std::optional<std::size_t> StreamClock::row_of_restart(const Stamps& stamps) {
  const std::size_t tile = end() - 1;
  const auto time_at = [&](std::size_t row) { return stamps.time_at(row, clocks_.back()); };
  const auto is_late = [&](std::size_t row) { return time_at(row) < (*this)[std::min(row / kRows, tile)] - window_; };
  std::size_t restart = (tile - 1) * kRows;
  int lead = 0;
  int best_lead = 0;
  for (std::size_t row = restart; row < std::min((tile + 1) * kRows, stamps.rows); ++row) {
    lead += is_late(row) ? -1 : 1;
    if (lead <= best_lead) continue;
    best_lead = lead;
    restart = row + 1;
  }

  const std::size_t last = std::min(restart + 2 * kRows, stamps.rows);
  std::size_t in_order = 0;
  std::size_t moving = 0;
  for (std::size_t row = restart + 1; row < last; ++row) {
    const double step = time_at(row) - time_at(row - 1);
    in_order += is_late(row) && step >= -window_ ? 1 : 0;
    moving += step != 0 ? 1 : 0;
  }
  const std::size_t rows = last - restart;
  if (restart == 0 || rows < kRows / 4 || 10 * in_order < 9 * rows || 8 * moving < rows) return std::nullopt;

  // A file that lists one part of the detector after another goes back in time too, but to other channels.
  std::set<std::int32_t> before;
  for (std::size_t row = restart - std::min(restart, 2 * kRows); row < restart; ++row)
    before.insert(stamps.channel_at(row));
  is_other_block_ = true;
  for (std::size_t row = restart; row < last; ++row) is_other_block_ &= !before.contains(stamps.channel_at(row));
  return is_other_block_ ? std::nullopt : std::optional(restart);
}

std::optional<std::size_t> StreamClock::settle(const Stamps& stamps, bool has_all_readings) {
  while (clocks_.size() <= readings_.size()) {
    const std::size_t tile = end() - 1;
    const double now = clocks_.back();
    const std::span<double> left = std::span(readings_).subspan(clocks_.size() - 1);
    const std::span<double> ahead = left.first(std::min(left.size(), kLookaheadTiles));
    unwrap(ahead.first(1), stamps.counter_ns, now == compute::kEarliestClock ? start_ns_ : now);
    const double reading = ahead.front();
    const bool jumps = reading != kNoReading && now != compute::kEarliestClock && std::abs(reading - now) > window_;
    if (jumps && ahead.size() < kLookaheadTiles && !has_all_readings) break;
    if (jumps) unwrap(ahead, stamps.counter_ns, now);
    if (tile % kLookaheadTiles == compute::kTilesAhead)
      refuse_coarse_stamps(stamps, (tile - compute::kTilesAhead) * kRows, std::min((tile + 1) * kRows, stamps.rows),
                           reading);
    if (reading >= now - window_) {
      is_other_block_ = false;
    } else if (jumps && !is_other_block_ && counts_anew(ahead, ahead.size() < kLookaheadTiles)) {
      if (const auto restart = row_of_restart(stamps)) return restart;
    }
    const bool is_bad = jumps && (reading < now || drops_back(ahead));
    clocks_.push_back(is_bad ? clock_within_burst(stamps, ahead) : std::max(now, reading));
  }
  return std::nullopt;
}

/// The last tiles have none ahead, so the last stamp bounds their hits.
void StreamClock::close(const Stamps& stamps, std::size_t rows) {
  double latest = clocks_.back();
  for (std::size_t row = rows; row > rows - std::min(rows, kRows); --row) {
    const double time = stamps.time_at(row - 1, latest);
    if (!is_usable(time)) continue;
    latest = std::max(latest, time);
    break;
  }
  clocks_.resize(clocks_.size() + compute::kTilesAhead + 1, latest);
}

std::optional<std::size_t> StreamClock::read(const Stamps& stamps, bool ends) {
  const std::size_t tiles = (stamps.rows + (ends ? kRows - 1 : 0)) / kRows;
  std::optional<std::size_t> restart;
  // The stamps after a restart of the clock are read a second time, so the first steps are small.
  for (std::size_t step = 4 * kLookaheadTiles, reached = 0; !restart && reached <= tiles; step *= 8) {
    reached = first_tile_ + readings_.size() + step;
    take_readings(stamps, std::min(reached, tiles));
    restart = settle(stamps, ends && reached >= tiles);
  }
  if (restart || ends) close(stamps, restart.value_or(stamps.rows));
  return restart;
}

void StreamClock::forget_before(std::size_t tile) {
  const auto dropped = static_cast<std::ptrdiff_t>(tile - first_tile_);
  clocks_.erase(clocks_.begin(), clocks_.begin() + dropped);
  readings_.erase(readings_.begin(), readings_.begin() + dropped);
  first_tile_ = tile;
}

void StreamClock::reset() {
  first_tile_ = 0;
  clocks_.assign(1, compute::kEarliestClock);
  readings_.clear();
  start_ns_ = compute::kEarliestClock;
  is_other_block_ = false;
}

}  // namespace hitweave::io
