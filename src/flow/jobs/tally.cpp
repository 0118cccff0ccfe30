#include "flow/jobs/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/keys.hpp"

namespace hitweave::flow {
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
  if (events.find("n_tracks") != nullptr) main_table_ = &spec_of(detector_.result, "tracks");
  found_ += sum_of(events[main_table_->nesting.count_column], 0, events.rows());
  monitor_.add(result);
  hits_ += sum_of(events["n_hits"], 0, numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    status_so_far_ |= statuses[row];
    if (goes_on || status_so_far_ == 0) continue;
    ++flagged_;
    for (const auto& [bit, meaning] : kStatusMeanings) {
      if ((status_so_far_ & bit) != 0) by_status_[bit].add(1, numbers[row]);
    }
    status_so_far_ = 0;
  }
  for (std::size_t i = 0; i < set_aside_.size(); ++i) {
    const Column* counts = events.find(detector_.set_aside[i].column);
    const std::int64_t more = counts != nullptr ? sum_of(*counts, 0, numbers.size()) : 0;
    if (more == 0) continue;
    std::size_t first = 0;
    while (counts->integer(first) == 0) ++first;
    set_aside_[i].add(more, numbers[first]);
  }
}

std::vector<std::string> Tally::report(double seconds) const {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < set_aside_.size(); ++i) {
    if (set_aside_[i].total == 0) continue;
    lines.push_back(fmt::format("set aside {} {}, the first in event {} ({} in the events table)",
                                counted(set_aside_[i].total, "hits"), detector_.set_aside[i].reason,
                                set_aside_[i].first_event, detector_.set_aside[i].column));
  }
  for (const auto& [bit, meaning] : kStatusMeanings) {
    const auto count = by_status_.find(bit);
    if (count == by_status_.end()) continue;
    lines.push_back(fmt::format("{} {}; the first is event {} (status bit {})", counted(count->second.total, "events"),
                                meaning, count->second.first_event, bit));
  }
  lines.push_back(fmt::format("{} from {} in {}, {} flagged, in {:.2f} s", counted(found_, main_table_->columns.name),
                              counted(hits_, "hits"), counted(events_, "events"), flagged_, seconds));
  return lines;
}

void refuse_if_misread(const Health& health) {
  if (health.is_misread) throw InputError(health.findings.front());
}

std::vector<std::string> describe(const Health& health) {
  std::string figures;
  for (auto [name, share] : std::vector<std::pair<std::string, double>>(health.figures.begin(), health.figures.end())) {
    std::ranges::replace(name, '_', ' ');
    figures += fmt::format("{} {:.0f} % {}", figures.empty() ? ":" : ",", 100 * share, name);
  }
  std::vector<std::string> lines{health.verdict == Verdict::unjudged
                                     ? "health is not judged, as for too few hits or with health.check=false" + figures
                                     : fmt::format("the run is {}{}", name_of(health.verdict), figures)};
  lines.insert(lines.end(), health.findings.begin(), health.findings.end());
  return lines;
}

}  // namespace hitweave::flow
