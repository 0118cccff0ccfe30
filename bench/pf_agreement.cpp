// Compares the kernels with the plain float64 algorithm on millions of simulated clusters, and times both on one
// thread.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <map>

#include "core/keys.hpp"
#include "detectors/pf/detector.hpp"
#include "detectors/pf/plain_clustering.hpp"
#include "detectors/registry.hpp"
#include "hitweave/pf.hpp"

namespace {

using namespace hitweave;

template <class Work>
double seconds_of(Work work) {
  const auto started = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

/// Where each event's rows begin, and the events' numbers.
std::pair<std::vector<std::uint32_t>, Table> events_in(const Table& hits) {
  const auto numbers = hits["event"].values<std::int64_t>();
  std::vector<std::uint32_t> offsets;
  Table keys{"", {{"event", Type::int64}}};
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (row > 0 && numbers[row] == numbers[row - 1]) continue;
    offsets.push_back(row);
    keys.columns[0].push_back(numbers[row]);
  }
  offsets.push_back(static_cast<std::uint32_t>(numbers.size()));
  return {offsets, keys};
}

void run(const Conditions& conditions, double wanted, std::uint64_t seed) {
  constexpr std::int64_t kEventsAtOnce = 200;
  const Detector& detector = pf::detector();
  const auto simulator = detector.make_simulator(conditions);
  const pf::Calorimeter calorimeter = pf::build_calorimeter(conditions);
  pf::Reconstructor reconstructor(conditions, {.backend = Backend::cpu, .threads = 1});
  std::map<std::string, double> totals;
  double events = 0;
  double plain_events = 0;
  double seconds = 0;
  double plain_seconds = 0;
  for (std::int64_t first = 0; totals["clusters"] < wanted; first += kEventsAtOnce) {
    const Tables sample = simulator->events(seed, first, kEventsAtOnce);
    const Table& hits = sample["hits"];
    const auto found = events_in(hits);
    const pf::Rechits rechits{found.first, hits["detid"].values<int>(), hits["energy_gev"].values<float>(),
                              hits["time_ns"].values<float>()};
    const Tables* result = nullptr;
    seconds += seconds_of([&] { result = &reconstructor.run(rechits); });
    events += static_cast<double>(found.second.rows());
    if ((*result)["clusters"].rows() == 0) throw InputError("these settings give no clusters");

    std::vector<pf::PlainHit> first_event(found.first[1]);
    for (std::size_t i = 0; i < first_event.size(); ++i)
      first_event[i] = {rechits.detid[i], rechits.energy_gev[i], rechits.time_ns[i]};
    plain_seconds += seconds_of([&] { pf::cluster_plainly(calorimeter, conditions.settings, first_event); });
    ++plain_events;

    for (const Figure& figure :
         detector.evaluate(conditions, sample, with_keys(*result, detector.result, found.second))) {
      double& total = totals[figure.name];
      total = figure.unit.empty() ? total + figure.value.value_or(0) : std::max(total, figure.value.value_or(0));
    }
  }
  totals.erase("agree_share");
  for (const auto& [name, total] : totals) fmt::print("{:<26}{:.9g}\n", name, total);
  fmt::print("{:<26}{:.0f}\n{:<26}{:.1f}\n", "events_per_s", events / seconds, "float64_events_per_s",
             plain_events / plain_seconds);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Compares pf with its float64 yardstick on simulated events");
  double clusters = 1e7;
  std::uint64_t seed = 1;
  std::vector<std::string> assignments;
  app.add_option("--clusters", clusters, "How many to compare");
  app.add_option("--seed", seed, "Of the simulation");
  app.add_option("--set", assignments, "KEY=VALUE, as for hitweave");
  CLI11_PARSE(app, argc, argv);
  try {
    Conditions conditions{default_settings(pf::detector(), true), {}};
    for (const std::string& text : assignments)
      conditions.settings.parse(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
    run(completed(pf::detector(), conditions), clusters, seed);
  } catch (const Error& error) {
    fmt::print(stderr, "pf_agreement: {}\n", error.what());
    return 2;
  }
}
