#include "ft/sample.hpp"

#include <cmath>
#include <numeric>

#include "core/keys.hpp"
#include "detectors/ft/detector.hpp"
#include "detectors/ft/geometry.hpp"

namespace hitweave::test {

Conditions ft_conditions(const Changes& changes) { return conditions_of(ft::detector(), changes); }

FtSample simulate_ft(int events, const Conditions& conditions) {
  const Tables made = ft::detector().make_simulator(conditions)->events(7, 0, events);
  const std::vector<Column>& hits = made["hits"].columns;
  FtSample sample{FtEvents(events), made["particles"], hits[2].name() == "drift_time_ns"};
  for (std::size_t row = 0; row < hits[0].size(); ++row) {
    sample.events[hits[0].integer(row)].push_back(
        {hits[1].values<int>()[row], hits[2].values<float>()[row], static_cast<int>(hits[3].integer(row))});
  }
  return sample;
}

Tables run(ft::Reconstructor& reconstructor, const FtEvents& events, bool timed) {
  std::vector<std::uint32_t> offsets{0};
  std::vector<int> straws;
  std::vector<float> values;
  for (const FtEvent& event : events) {
    for (const FtHit& hit : event) {
      straws.push_back(hit.straw);
      values.push_back(hit.value);
    }
    offsets.push_back(straws.size());
  }
  return reconstructor.run(timed ? ft::Hits{offsets, straws, {}, values} : ft::Hits{offsets, straws, values});
}

Tables run(const FtEvents& events, const Conditions& conditions, const Options& options) {
  ft::Reconstructor reconstructor(conditions, options);
  return run(reconstructor, events);
}

std::map<std::string, double> quality_of(const FtSample& sample, const Conditions& conditions) {
  ft::Reconstructor reconstructor(conditions, {Backend::cpu});
  std::vector<std::int64_t> numbers(sample.events.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tables result =
      with_keys(run(reconstructor, sample.events, sample.timed), ft::detector().result, {"", {{"event", numbers}}});

  Table hits{"hits", {{"event", Type::int64}, {"straw", Type::int32}, {"particle", Type::int32}}};
  for (const std::int64_t event : numbers) {
    for (const FtHit& hit : sample.events[event]) {
      hits.columns[0].push_back(event);
      hits.columns[1].push_back(hit.straw);
      hits.columns[2].push_back(hit.particle);
    }
  }
  return by_name(ft::detector().evaluate(conditions, {{hits, sample.particles}}, result));
}

FtEvent straight_track(double x, double tx, double y, double ty, int particle) {
  FtEvent hits;
  for (const ft::Layer& layer : ft::load_geometry(ft_conditions())) {
    const double height = y + ty * layer.z;
    for (const ft::Wire& wire : layer.wires) {
      const double distance =
          std::abs(x + tx * layer.z - layer.tilt * height - wire.u) / std::hypot(1, layer.tilt, tx - layer.tilt * ty);
      if (distance < 0.505 && std::abs(height - wire.y_centre) < wire.y_reach) {
        hits.push_back({wire.id, static_cast<float>(distance), particle});
      }
    }
  }
  return hits;
}

}  // namespace hitweave::test
