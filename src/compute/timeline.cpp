#include "compute/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hitweave::compute {
namespace {

constexpr std::size_t kTile = kTileRows;
constexpr std::size_t kAhead = kTilesAhead;

std::size_t tiles_in(std::size_t rows) { return (rows + kTile - 1) / kTile; }

/// The last value from `low` to `high` that passes, for a test that passes up to some point; `low` if none does.
template <class Test>
std::size_t last_passing(std::size_t low, std::size_t high, Test passes) {
  while (low < high) {
    const std::size_t middle = high - (high - low) / 2;
    if (passes(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace

template <class T>
StreamColumn<T> Timeline::column_at(std::size_t index) const {
  return {kept_.columns.empty() ? nullptr : static_cast<const T*>(kept_.columns[index].data()),
          piece_.empty() ? nullptr : static_cast<const T*>(piece_[index].data), first_tile_ * kTile, piece_first_row_};
}

void Timeline::read_clock() {
  const std::optional<std::size_t> restart = clock_.read(
      {column_at<std::int32_t>(rules_.channel_column), column_at<double>(rules_.time_column), rows_at_hand_},
      stream_ends_);
  rows_ = restart.value_or(rows_at_hand_);
  ends_ = stream_ends_ || restart;
  own_before_piece_ = next_own_;
}

// Both ends widen twice: to the bunches with a hit within reach, and then to the overlap of those bunches.
std::size_t Timeline::first_needed(std::size_t first_own) const {
  const auto bunch_from = [&](double time, std::size_t spare) {
    const std::size_t tile = std::max(clock_.first_after(time - rules_.window_ns - 1), first_tile_ + kAhead + spare);
    return (tile - kAhead - spare) / rules_.bunch_tiles * rules_.bunch_tiles;
  };
  const std::size_t first = bunch_from(clock_[first_own] - rules_.reach_ns, 0);
  // Whether a hit is late depends on the tile before its own.
  return std::min(bunch_from(clock_[first] - rules_.window_ns - rules_.overlap_ns, 1), first);
}

std::optional<std::size_t> Timeline::last_needed(std::size_t last_own) const {
  const auto bunch_to = [&](double time) -> std::optional<std::size_t> {
    const std::size_t bunches =
        (clock_.first_after(time + rules_.window_ns) + rules_.bunch_tiles - 1) / rules_.bunch_tiles;
    const std::size_t tile = bunches * rules_.bunch_tiles;
    if (ends_) return std::min(tile, tiles_in(rows_));
    return tile + kAhead <= clock_.end() ? std::optional(tile) : std::nullopt;
  };
  const std::optional<std::size_t> last = bunch_to(clock_[last_own] + rules_.reach_ns);
  return last ? bunch_to(clock_[*last - 1 + kAhead] + rules_.window_ns + rules_.overlap_ns) : std::nullopt;
}

/// `next_own_` if no portion is ready.
std::size_t Timeline::end_of_next_portion(Sizes sizes) const {
  const std::size_t first = first_needed(next_own_);
  const std::size_t known = ends_ ? tiles_in(rows_) : clock_.end() - 1;
  const std::size_t margin = next_own_ - first;
  std::size_t wanted = std::min(next_own_ + std::max(tiles_in(sizes.wanted_hits), margin), known);
  if (first * kTile < piece_first_row_ && known > wanted + 4 * margin) {
    // This one is copied, so it ends as soon as the next can do without the kept hits.
    wanted = 1 + last_passing(next_own_, wanted - 1,
                              [&](std::size_t own) { return first_needed(own) * kTile < piece_first_row_; });
  }
  const std::size_t last_own = last_passing(next_own_, wanted, [&](std::size_t own) {
    const std::optional<std::size_t> last = last_needed(own);
    return last && (*last - first) * kTile <= sizes.most_hits;
  });
  if (last_own == next_own_ && (known - first) * kTile > sizes.most_hits && next_own_ < known) {
    throw InputError(fmt::format(
        "over {} hits of the stream, from hit {} on, have to be held at once. Do the times advance, and are "
        "they in ns? If so, the memory cap is too low.",
        sizes.most_hits, rows_before_epoch_ + first * kTile));
  }
  // A portion that is nearly all overlap waits for more hits.
  const bool is_cramped = last_own < wanted && last_needed(last_own + 1);
  return ends_ || is_cramped || last_own - next_own_ >= margin / 2 ? last_own : next_own_;
}

void Timeline::add_portion(std::size_t last_own) {
  const std::size_t first = first_needed(next_own_);
  const std::size_t last_row = std::min(last_needed(last_own).value_or(0) * kTile, rows_);
  const auto own_from = [&](double time) {
    const std::size_t tile = clock_.first_after(std::nextafter(time, 2 * kEarliestClock));
    return static_cast<int>(std::clamp(tile, next_own_, last_own) - first);
  };
  const bool is_last = ends_ && last_own == tiles_in(rows_);
  const Stretch stretch{rows_before_epoch_ + static_cast<std::int64_t>(first * kTile),
                        own_from(rules_.from_ns),
                        own_from(rules_.to_ns),
                        std::max(clock_[next_own_], rules_.from_ns),
                        is_last ? rules_.to_ns : std::min(clock_[last_own], rules_.to_ns),
                        &clock_[first]};
  next_own_ = last_own;
  if (stretch.from_ns >= stretch.to_ns && stretch.first_own_tile == stretch.last_own_tile) return;
  const bool in_piece = first * kTile >= piece_first_row_;
  if (!in_piece) keep_up_to(last_row);
  portions_.push_back({std::span<const ColumnView>(in_piece ? piece_ : kept_views_),
                       first * kTile - (in_piece ? piece_first_row_ : first_tile_ * kTile),
                       last_row - first * kTile,
                       {},
                       stretch});
}

void Timeline::keep_up_to(std::size_t row) {
  const std::size_t held = kept_.rows();
  const std::size_t next = first_tile_ * kTile + held;
  for (std::size_t i = 0; i < kept_.columns.size() && row > next; ++i) {
    Column& column = kept_.columns[i];
    const std::size_t width = size_of(column.type());
    column.resize(held + row - next);
    std::memcpy(static_cast<std::byte*>(column.data()) + held * width,
                static_cast<const std::byte*>(piece_[i].data) + (next - piece_first_row_) * width,
                (row - next) * width);
  }
  for (std::size_t i = 0; i < kept_.columns.size(); ++i) kept_views_[i] = ColumnView(kept_.columns[i]);
}

void Timeline::add(std::span<const ColumnView> piece, bool ends) {
  if (kept_.columns.empty()) {
    for (const ColumnView& column : piece) kept_.columns.emplace_back(std::string(column.name), column.type, memory_);
    kept_views_ = std::vector<ColumnView>(piece.begin(), piece.end());
  }
  piece_.assign(piece.begin(), piece.end());
  piece_first_row_ = rows_at_hand_;
  rows_at_hand_ += piece.empty() ? 0 : piece.front().size;
  stream_ends_ = ends;
  read_clock();
}

std::span<const Portion> Timeline::cut(Sizes sizes) {
  next_own_ = own_before_piece_;
  portions_.clear();
  for (std::size_t last = end_of_next_portion(sizes); last > next_own_; last = end_of_next_portion(sizes))
    add_portion(last);
  return portions_;
}

void Timeline::drop_kept_before(std::size_t row) {
  const std::size_t dropped = std::min(row - first_tile_ * kTile, kept_.rows());
  for (Column& column : kept_.columns) {
    const std::size_t width = size_of(column.type());
    auto* bytes = static_cast<std::byte*>(column.data());
    if (dropped > 0) std::memmove(bytes, bytes + dropped * width, (column.size() - dropped) * width);
    column.resize(column.size() - dropped);
  }
}

std::optional<std::int64_t> Timeline::begin_next_epoch() {
  if (rows_ == rows_at_hand_) return std::nullopt;
  drop_kept_before(rows_);
  const std::size_t passed = rows_ - std::min(rows_, piece_first_row_);
  for (ColumnView& column : piece_) {
    column.data = static_cast<const std::byte*>(column.data) + passed * size_of(column.type);
    column.size -= passed;
  }
  piece_first_row_ = piece_first_row_ + passed - rows_;
  rows_at_hand_ -= rows_;
  rows_before_epoch_ += static_cast<std::int64_t>(rows_);
  first_tile_ = next_own_ = 0;
  clock_.reset();
  read_clock();
  return rows_before_epoch_;
}

void Timeline::advance() {
  const std::size_t first = first_needed(next_own_);
  drop_kept_before(first * kTile);
  clock_.forget_before(first);
  first_tile_ = first;
  keep_up_to(rows_);
}

void Timeline::reset() {
  first_tile_ = next_own_ = rows_ = rows_at_hand_ = 0;
  rows_before_epoch_ = 0;
  clock_.reset();
  kept_.resize(0);
}

}  // namespace hitweave::compute
