#include "hitweave/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/keys.hpp"
#include "detectors/registry.hpp"

namespace hitweave {
namespace {

/// By how much a share must miss its limit among so many tracks to be more than chance: 2.5 binomial sigma.
double margin_of(double limit, double tracks) { return 2.5 * std::sqrt(limit * (1 - limit) / tracks); }

/// Some counts are only a stream's.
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
  std::optional<TrackHealth> tracks;

  /// For consecutive events of which none was given up as a whole. Their tracks begin at `first_track`.
  void count_tracks(const Tables& result, std::size_t first, std::size_t last, std::size_t first_track,
                    Counts& counts) const {
    const Table& events = result.tables.front();
    std::int64_t searched = sum_of(events["n_hits"], first, last);
    for (const SetAside& kind : detector.set_aside) searched -= count_in(events, kind.column, first, last);
    searched -= count_in(events, "n_given_up", first, last);
    const std::int64_t found = sum_of(events["n_tracks"], first, last);
    counts["searched_hits"] += searched;
    counts["tracks"] += found;
    counts["hits_on_tracks"] += sum_of(result["tracks"]["n_hits"], first_track, first_track + found);
    for (const Symptom& symptom : tracks->symptoms)
      counts[symptom.name] += symptom.test.count(result["tracks"], first_track, first_track + found);
  }
};

HealthMonitor::HealthMonitor(std::string_view detector, const Settings& settings) {
  const Detector& own = detector_named(detector);
  rules_ = std::make_shared<const Rules>(
      Rules{own, settings.flag("health.check"),
            own.track_health != nullptr ? std::optional(own.track_health(settings)) : std::nullopt});
}

void HealthMonitor::add(const Tables& result) {
  const Table& events = result["events"];
  counts_["hits"] += sum_of(events["n_hits"], 0, events.rows());
  for (const SetAside& kind : rules_->detector.set_aside)
    counts_[kind.column] += count_in(events, kind.column, 0, events.rows());
  if (!rules_->tracks) return;

  // A detector that counts the hits it gave up can do so for a part of a stream, which has one status for all.
  const std::uint32_t given_up = events.find("n_given_up") != nullptr ? 0 : status::kTooManyHits | status::kTooComplex;
  const auto statuses = events["status"].values<std::uint32_t>();
  for (std::size_t first = 0, first_track = 0; first < statuses.size();) {
    std::size_t last = first;
    while (last < statuses.size() && (statuses[last] & given_up) == 0) ++last;
    if (last > first) rules_->count_tracks(result, first, last, first_track, counts_);
    last = std::min(last + 1, statuses.size());
    first_track += sum_of(events["n_tracks"], first, last);
    first = last;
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
  bool has_enough = count("hits") >= kFewestHits;
  for (const SetAside& kind : rules_->detector.set_aside) {
    if (!has_enough || kind.if_most.empty() || 2 * count(kind.column) <= count("hits")) continue;
    health.findings.push_back(
        fmt::format("{:.0f} of {:.0f} hits are {}. {}", count(kind.column), count("hits"), kind.reason, kind.if_most));
    health.is_misread = true;
  }
  if (const std::optional<TrackHealth>& rules = rules_->tracks) {
    const double searched = count("searched_hits");
    const double on_tracks = searched > 0 ? std::min(count("hits_on_tracks") / searched, 1.0) : 0;
    if (searched > 0) health.figures["hits_on_tracks"] = on_tracks;
    const double least =
        searched > 0 ? rules->least_on_tracks - margin_of(rules->least_on_tracks, searched / rules->hits_per_track) : 0;
    has_enough = least > 0;
    if (rules_->checks && on_tracks < least) {
      health.findings.push_back(fmt::format("only {:.0f} % of {:.0f} hits are on tracks. {}", 100 * on_tracks, searched,
                                            rules->if_few_on_tracks));
    }
    for (const Symptom& symptom : rules->symptoms) {
      if (count("tracks") == 0) break;
      const double share = health.figures[symptom.name] = count(symptom.name) / count("tracks");
      if (rules_->checks && share > symptom.largest_share + margin_of(symptom.largest_share, count("tracks")))
        health.findings.push_back(fmt::format("{:.0f} % of the tracks {}", 100 * share, symptom.finding));
    }
  }
  if (has_enough && rules_->checks) health.verdict = Verdict::healthy;
  if (!health.findings.empty()) health.verdict = Verdict::unhealthy;
  return health;
}

}  // namespace hitweave
