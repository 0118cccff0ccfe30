#include "detectors/pf/evaluate.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/stop.hpp"
#include "detectors/pf/plain_clustering.hpp"
#include "quality/statistics.hpp"

namespace hitweave::pf {
namespace {

struct Event {
  std::vector<PlainHit> hits;
  std::multimap<std::int64_t, PlainCluster> found;  // by seed
};

struct Comparison {
  double clusters = 0, missing = 0, extra = 0, agreeing = 0, far_off = 0, other_fractions = 0;
  double worst_energy = 0, worst_position = 0;

  void add(const Comparison& other) {
    clusters += other.clusters;
    missing += other.missing;
    extra += other.extra;
    agreeing += other.agreeing;
    far_off += other.far_off;
    other_fractions += other.other_fractions;
    worst_energy = std::max(worst_energy, other.worst_energy);
    worst_position = std::max(worst_position, other.worst_position);
  }
};

std::map<std::int64_t, Event> events_of(const Table& hits, const Tables& result) {
  std::map<std::int64_t, Event> events;
  const Column& numbers = hits["event"];
  const auto ids = hits["detid"].values<int>();
  const auto energies = hits["energy_gev"].values<float>();
  for (std::size_t row = 0; row < hits.rows(); ++row)
    events[numbers.integer(row)].hits.push_back({ids[row], energies[row], kNoTime});

  const auto columns_of = [](const Table& table, auto... names) { return std::array{&table[names]...}; };
  const auto [event, seed, energy, x, y, z] =
      columns_of(result["clusters"], "event", "seed_detid", "energy_gev", "x_cm", "y_cm", "z_cm");
  for (std::size_t row = 0; row < event->size(); ++row) {
    const PlainCluster cluster{0, energy->number(row), {x->number(row), y->number(row), z->number(row)}, 0, 0, {}};
    events[event->integer(row)].found.emplace(seed->integer(row), cluster);
  }
  const auto [of_event, of_seed, cell, fraction] =
      columns_of(result["fractions"], "event", "seed_detid", "detid", "fraction");
  for (std::size_t row = 0; row < cell->size(); ++row) {
    stop_if_asked();
    auto& found = events[of_event->integer(row)].found;
    if (const auto cluster = found.find(of_seed->integer(row)); cluster != found.end())
      cluster->second.fractions.push_back({static_cast<int>(cell->integer(row)), fraction->number(row)});
  }
  return events;
}

/// The most by which two clusters differ in their share of a cell.
double fraction_gap(const PlainCluster& a, const PlainCluster& b) {
  std::map<int, double> gaps;
  for (const PlainFraction& own : a.fractions) gaps[own.detid] += own.fraction;
  for (const PlainFraction& own : b.fractions) gaps[own.detid] -= own.fraction;
  double worst = 0;
  for (const auto& [detid, gap] : gaps) worst = std::max(worst, std::abs(gap));
  return worst;
}

Comparison compare(const std::vector<PlainCluster>& expected, const std::multimap<std::int64_t, PlainCluster>& found) {
  Comparison all{.clusters = static_cast<double>(expected.size()), .extra = static_cast<double>(found.size())};
  for (const PlainCluster& plain : expected) {
    const auto match = found.find(plain.seed_detid);
    if (match == found.end()) {
      ++all.missing;
      continue;
    }
    const PlainCluster& own = match->second;
    const double energy = std::abs(own.energy / plain.energy - 1);
    const double distance = std::hypot(own.position[0] - plain.position[0], own.position[1] - plain.position[1],
                                       own.position[2] - plain.position[2]);
    all.add({.extra = -1,
             .agreeing = energy < 1e-3 && distance < 0.01 ? 1.0 : 0.0,
             .far_off = energy <= 0.01 ? 0.0 : 1.0,
             .other_fractions = fraction_gap(own, plain) < 1e-3 ? 0.0 : 1.0,
             .worst_energy = energy,
             .worst_position = distance});
  }
  return all;
}

}  // namespace

std::map<std::string, Schema> truth_schemas(Schema rechits) {
  rechits.insert(rechits.begin(), {"event", Type::int64});
  return {{"hits", rechits}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema clusters{{"event", Type::int64}, {"seed_detid", Type::int64}};
  Schema fractions = clusters;
  for (const char* name : {"energy_gev", "x_cm", "y_cm", "z_cm"}) clusters.push_back({name, Type::float64});
  fractions.insert(fractions.end(), {{"detid", Type::int32}, {"fraction", Type::float32}});
  return {{"clusters", clusters}, {"fractions", fractions}};
}

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result) {
  const Calorimeter calorimeter = build_calorimeter(conditions);
  std::vector<Event> events;
  for (auto& [number, event] : events_of(sample["hits"], result)) events.push_back(std::move(event));
  Comparison all;
  std::mutex mutex;
  tbb::parallel_for(std::size_t{0}, events.size(), stoppable([&](std::size_t i) {
                      const Comparison own =
                          compare(cluster_plainly(calorimeter, conditions.settings, events[i].hits), events[i].found);
                      const std::scoped_lock lock(mutex);
                      all.add(own);
                    }));
  return {{"clusters", all.clusters, ""},
          {"missing", all.missing, ""},
          {"extra", all.extra, ""},
          {"agree", all.agreeing, ""},
          {"agree_share", quality::percent(all.agreeing, all.clusters), "%"},
          {"energy_off_by_1_percent", all.far_off, ""},
          {"other_fractions", all.other_fractions, ""},
          {"worst_energy", 100 * all.worst_energy, "%"},
          {"worst_position_cm", all.worst_position, "cm"}};
}

}  // namespace hitweave::pf
