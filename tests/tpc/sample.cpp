#include "tpc/sample.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "core/keys.hpp"
#include "detectors/tpc/detector.hpp"
#include "physics/units.hpp"

namespace hitweave::test {

Conditions tpc_conditions(const Changes& changes) { return conditions_of(tpc::detector(), changes); }

tpc::Particle pion(double pt, double azimuth_deg, double tan_dip, double z) {
  return {0, 0, z, azimuth_deg * math::kDegree, tan_dip, std::abs(pt), physics::kPionMassGev, pt > 0 ? 1 : -1};
}

TpcEvent perfect_hits(const std::vector<tpc::Particle>& particles, const Conditions& conditions) {
  const std::vector<tpc::PadRow> rows = tpc::rows_of(conditions);
  const tpc::Transport transport(rows, tpc::model_of(conditions.settings), 0);
  math::Random unused(1, 0);
  TpcEvent event;
  for (const tpc::Particle& particle : particles) {
    for (const tpc::Crossing& at : transport.follow(particle, unused)) {
      event.push_back(
          {at.sector, at.row, static_cast<float>(rows[at.row].x), static_cast<float>(at.y), static_cast<float>(at.z)});
    }
  }
  return event;
}

Tables simulate_tpc(int events, const Changes& changes) {
  return tpc::detector().make_simulator(tpc_conditions(changes))->events(7, 0, events);
}

std::vector<TpcEvent> events_of(const Tables& sample) {
  const std::vector<Column>& columns = sample["hits"].columns;
  const auto numbers = columns[0].values<std::int64_t>();
  const auto sectors = columns[1].values<int>();
  const auto rows = columns[2].values<int>();
  const std::array axes{columns[3].values<float>(), columns[4].values<float>(), columns[5].values<float>()};
  std::vector<TpcEvent> events(numbers.back() + 1);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    events[numbers[i]].push_back({sectors[i], rows[i], axes[0][i], axes[1][i], axes[2][i]});
  return events;
}

Tables run_tpc(tpc::Reconstructor& reconstructor, const std::vector<TpcEvent>& events) {
  std::vector<std::uint32_t> offsets{0};
  std::vector<int> sectors;
  std::vector<int> rows;
  std::array<std::vector<float>, 3> axes;
  for (const TpcEvent& event : events) {
    for (const TpcHit& hit : event) {
      sectors.push_back(hit.sector);
      rows.push_back(hit.row);
      axes[0].push_back(hit.x);
      axes[1].push_back(hit.y);
      axes[2].push_back(hit.z);
    }
    offsets.push_back(static_cast<std::uint32_t>(rows.size()));
  }
  return reconstructor.run({offsets, sectors, rows, axes[0], axes[1], axes[2]});
}

Tables run_tpc(const std::vector<TpcEvent>& events, const Conditions& conditions, const Options& options) {
  tpc::Reconstructor reconstructor(conditions, options);
  return run_tpc(reconstructor, events);
}

std::map<std::string, double> tpc_figures(int events, const Changes& changes) {
  const Conditions conditions = tpc_conditions(changes);
  const Tables sample = simulate_tpc(events, changes);
  const Tables result = run_tpc(events_of(sample), conditions, {.backend = Backend::cpu});
  std::vector<std::int64_t> numbers(events);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Detector& detector = tpc::detector();
  return by_name(detector.evaluate(conditions, sample, with_keys(result, detector.result, {"", {{"event", numbers}}})));
}

}  // namespace hitweave::test
