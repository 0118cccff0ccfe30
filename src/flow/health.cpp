#include "hitweave/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/keys.hpp"
#include "detectors/registry.hpp"

namespace hitweave {
namespace {

/// A share has to miss its limit by this margin, 2.5 binomial sigma, before the miss counts as more than chance.
double margin_of(double limit, double tracks) { return 2.5 * std::sqrt(limit * (1 - limit) / tracks); }

/// Some of the counts exist only for streams.
std::int64_t count_in(const Table& events, std::string_view name, std::size_t first, std::size_t last) {
  const Column* counts = events.find(name);
  return counts != nullptr ? sum_of(*counts, first, last) : 0;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"unjudged", "healthy", "unhealthy"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

struct HealthMonitor::Rules {
  const Detector& detector;
  bool checks;
  std::vector<TrackHealth> parts;

  /// For consecutive events of which none was given up as a whole. Their tracks begin at `first_track`.
  void count_tracks(const TrackHealth& part, const Tables& result, std::size_t first, std::size_t last,
                    std::size_t first_track, Counts& counts) const {
    const Table& events = result.tables.front();
    const Table& tracks = result[part.of("tracks")];
    std::int64_t searched = sum_of(events[part.of("n_hits")], first, last);
    for (const SetAside& kind : detector.set_aside)
      searched -= kind.of.part == part.of.part ? count_in(events, kind.column, first, last) : 0;
    searched -= count_in(events, part.of("n_given_up"), first, last);
    if (const Column* made = events.find(part.searched_column)) searched = sum_of(*made, first, last);
    const std::int64_t found = sum_of(events[part.of("n_tracks")], first, last);
    counts[part.of("searched_hits")] += searched;
    counts[part.of("tracks")] += found;
    counts[part.of("hits_on_tracks")] += sum_of(tracks["n_hits"], first_track, first_track + found);
    for (const Symptom& symptom : part.symptoms)
      counts[part.of(symptom.name)] += symptom.test.count(tracks, first_track, first_track + found);
  }

  void count_tracks(const TrackHealth& part, const Tables& result, Counts& counts) const {
    const Table& events = result["events"];
    // A detector that counts the hits it gave up can do so for a part of a stream, which has one status for all.
    const std::uint32_t given_up =
        events.find(part.of("n_given_up")) != nullptr ? 0 : status::kTooManyHits | status::kTooComplex;
    const auto statuses = events[part.of("status")].values<std::uint32_t>();
    const Column& n_tracks = events[part.of("n_tracks")];
    for (std::size_t first = 0, first_track = 0; first < statuses.size();) {
      std::size_t last = first;
      while (last < statuses.size() && (statuses[last] & given_up) == 0) ++last;
      if (last > first) count_tracks(part, result, first, last, first_track, counts);
      last = std::min(last + 1, statuses.size());
      first_track += sum_of(n_tracks, first, last);
      first = last;
    }
  }
};

HealthMonitor::HealthMonitor(std::string_view detector, const Settings& settings) {
  const Detector& own = detector_named(detector);
  rules_ = std::make_shared<const Rules>(
      Rules{own, settings.flag("health.check"),
            own.track_health != nullptr ? own.track_health(settings) : std::vector<TrackHealth>()});
}

void HealthMonitor::add(const Tables& result) {
  const Table& events = result["events"];
  counts_["hits"] += sum_of(events["n_hits"], 0, events.rows());
  for (const SetAside& kind : rules_->detector.set_aside)
    counts_[kind.column] += count_in(events, kind.column, 0, events.rows());
  for (const TrackHealth& part : rules_->parts) {
    if (!part.of.part.empty()) counts_[part.of("hits")] += sum_of(events[part.of("n_hits")], 0, events.rows());
    if (events.find(part.of("n_tracks")) == nullptr) continue;
    counts_.try_emplace(part.of("searched_hits"), 0);
    rules_->count_tracks(part, result, counts_);
  }
}

void HealthMonitor::add(const Counts& counts) {
  for (const auto& [name, count] : counts) counts_[name] += count;
}

Health HealthMonitor::health() const {
  constexpr double kFewestHits = 10;
  const auto count = [&](const std::string& name) {
    return counts_.contains(name) ? static_cast<double>(counts_.at(name)) : 0.0;
  };
  Health health;
  const auto find = [&](const PartNames& of, const std::string& finding) {
    health.findings.push_back(of.part.empty() ? finding : fmt::format("{}: {}", of.part, finding));
  };
  for (const SetAside& kind : rules_->detector.set_aside) {
    const double hits = count(kind.of("hits"));
    if (hits < kFewestHits || kind.if_most.empty() || count(kind.column) <= kind.most * hits) continue;
    find(kind.of, fmt::format("{:.0f} of {:.0f} hits are {}. {}", count(kind.column), hits, kind.reason, kind.if_most));
    health.is_misread = true;
  }
  const auto was_searched = [&](const TrackHealth& part) {
    return part.searched_column.empty() || counts_.contains(part.of("searched_hits"));
  };
  bool has_enough = std::ranges::none_of(rules_->parts, was_searched) && count("hits") >= kFewestHits;
  for (const TrackHealth& rules : rules_->parts) {
    const double searched = count(rules.of("searched_hits"));
    const double tracks = count(rules.of("tracks"));
    const double on_tracks = searched > 0 ? std::min(count(rules.of("hits_on_tracks")) / searched, 1.0) : 0;
    if (searched > 0) health.figures[rules.of("hits_on_tracks")] = on_tracks;
    const double least =
        searched > 0 ? rules.least_on_tracks - margin_of(rules.least_on_tracks, searched / rules.hits_per_track) : 0;
    has_enough = has_enough || least > 0;
    if (rules_->checks && on_tracks < least)
      find(rules.of, fmt::format("only {:.0f} % of {:.0f} hits are on tracks. {}", 100 * on_tracks, searched,
                                 rules.if_few_on_tracks));
    for (const Symptom& symptom : rules.symptoms) {
      if (tracks == 0) break;
      const double share = health.figures[rules.of(symptom.name)] = count(rules.of(symptom.name)) / tracks;
      if (rules_->checks && share > symptom.largest_share + margin_of(symptom.largest_share, tracks))
        find(rules.of, fmt::format("{:.0f} % of the tracks {}", 100 * share, symptom.finding));
    }
  }
  if (has_enough && rules_->checks) health.verdict = Verdict::healthy;
  if (!health.findings.empty()) health.verdict = Verdict::unhealthy;
  return health;
}

}  // namespace hitweave
