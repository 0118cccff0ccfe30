#include "cli/tally.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/console.hpp"

namespace hitweave::cli {
namespace {

constexpr std::array<std::pair<std::uint32_t, const char*>, 4> kStatusMeanings{{
    {status::kBadHits, "had bad hits, which were left out"},
    {status::kTooManyHits, "had too many hits to reconstruct"},
    {status::kTooComplex, "proved too complex to reconstruct in full"},
    {status::kCorruptData, "had corrupt raw data, which was left out"},
}};

std::string counted(std::uint64_t count, std::string_view plural) {
  return fmt::format("{} {}", count, plural.substr(0, plural.size() - (count == 1 ? 1 : 0)));
}

}  // namespace

void Tally::Count::add(std::uint64_t more, std::int64_t event) {
  if (total == 0) first_event = event;
  total += more;
}

void Tally::add(const Tables& result, const Column& event_numbers, bool goes_on) {
  const Table& events = result.tables.front();
  const auto numbers = event_numbers.values<std::int64_t>();
  const auto statuses = events["status"].values<std::uint32_t>();
  events_ += goes_on ? 0 : numbers.size();
  found_ += result.tables.at(1).rows();
  used_ += result.tables.back().rows();
  const Column& hits = events["n_hits"];
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    hits_ += hits.integer(row);
    if ((statuses[row] & (status::kTooManyHits | status::kTooComplex)) == 0) searched_ += hits.integer(row);
    status_so_far_ |= statuses[row];
    if (goes_on || status_so_far_ == 0) continue;
    ++flagged_;
    for (const auto& [bit, meaning] : kStatusMeanings) {
      if ((status_so_far_ & bit) != 0) by_status_[bit].add(1, numbers[row]);
    }
    status_so_far_ = 0;
  }
  for (std::size_t i = 0; i < set_aside_.size(); ++i) {
    const Column& counts = events[detector_.set_aside[i].column];
    for (std::size_t row = 0; row < numbers.size(); ++row) set_aside_[i].add(counts.integer(row), numbers[row]);
  }
}

void Tally::check(bool at_end) const {
  constexpr std::uint64_t kEnoughAtEnd = 10;
  constexpr std::uint64_t kEnoughEarly = 1 << 22;
  if (hits_ < (at_end ? kEnoughAtEnd : kEnoughEarly)) return;
  for (std::size_t i = 0; i < set_aside_.size(); ++i) {
    const SetAside& kind = detector_.set_aside[i];
    if (kind.if_most.empty() || 2 * set_aside_[i].total <= hits_) continue;
    throw InputError(fmt::format("{} of {} hits are {}, the first in event {}. {}", set_aside_[i].total, hits_,
                                 kind.reason, set_aside_[i].first_event, kind.if_most));
  }
}

void Tally::report(double seconds) const {
  for (std::size_t i = 0; i < set_aside_.size(); ++i) {
    if (set_aside_[i].total == 0) continue;
    say(fmt::format("set aside {} {}, the first in event {} ({} in the events table)",
                    counted(set_aside_[i].total, "hits"), detector_.set_aside[i].reason, set_aside_[i].first_event,
                    detector_.set_aside[i].column));
  }
  for (const auto& [bit, meaning] : kStatusMeanings) {
    const auto count = by_status_.find(bit);
    if (count == by_status_.end()) continue;
    say(fmt::format("{} {}; the first is event {} (status bit {})", counted(count->second.total, "events"), meaning,
                    count->second.first_event, bit));
  }
  constexpr std::uint64_t kEnoughHits = 1000;
  if (!detector_.if_few_used.empty() && searched_ >= kEnoughHits && 3 * used_ < searched_)
    say(fmt::format("only {} of {} hits are used. {}", used_, searched_, detector_.if_few_used));
  say(fmt::format("{} from {} in {}, {} flagged, in {:.2f} s", counted(found_, detector_.result.at(1).columns.name),
                  counted(hits_, "hits"), counted(events_, "events"), flagged_, seconds));
}

}  // namespace hitweave::cli
