#include "stt/sample.hpp"

#include <algorithm>
#include <numeric>

#include "core/keys.hpp"
#include "detectors/stt/detector.hpp"
#include "support/tables.hpp"

namespace hitweave::test {

Conditions stt_conditions(const Changes& changes) { return conditions_of(stt::detector(), changes); }

SttSample simulate_stt(int events, const Conditions& conditions) {
  const Tables tables = stt::detector().make_simulator(conditions)->events(1, 0, events);
  const Table& hits = tables["hits"];
  const bool is_stream = hits.find("event") == nullptr;
  SttSample sample{std::vector<SttHits>(is_stream ? 1 : events), tables["particles"], is_stream};
  const Column& straws = hits["straw"];
  const Column& values = hits[is_stream ? "time_ns" : "radius_cm"];
  const Column& particles = hits["particle"];
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    sample.events[is_stream ? 0 : hits.columns[0].integer(row)].push_back(
        {static_cast<int>(straws.integer(row)), values.number(row), particles.integer(row)});
  }
  return sample;
}

SttSample simulate_stream(int events, Changes changes) {
  changes.emplace_back("simulate.stream", true);
  return simulate_stt(events, stt_conditions(changes));
}

Tables run_events(stt::Reconstructor& reconstructor, const std::vector<SttHits>& events) {
  std::vector<std::uint32_t> offsets{0};
  std::vector<std::int32_t> straws;
  std::vector<float> radii;
  for (const SttHits& event : events) {
    for (const SttHit& hit : event) {
      straws.push_back(hit.straw);
      radii.push_back(static_cast<float>(hit.value));
    }
    offsets.push_back(static_cast<std::uint32_t>(straws.size()));
  }
  return reconstructor.run(stt::Hits{offsets, straws, radii});
}

Tables run_events(const std::vector<SttHits>& events, const Conditions& conditions, const Options& options) {
  stt::Reconstructor reconstructor(conditions, options);
  return run_events(reconstructor, events);
}

Tables run_stream(stt::Reconstructor& reconstructor, const SttHits& hits, const std::vector<std::size_t>& pieces) {
  Tables result;
  for (std::size_t next = 0, turn = 0; next < hits.size(); ++turn) {
    std::vector<std::int32_t> straws;
    std::vector<double> times;
    for (; next < hits.size() && straws.size() < pieces[turn % pieces.size()]; ++next) {
      straws.push_back(hits[next].straw);
      times.push_back(hits[next].value);
    }
    append_rows(result, reconstructor.push({straws, times}));
  }
  append_rows(result, reconstructor.finish());
  sum_into_one_row(result.tables.front());
  return result;
}

Tables run_stream(const SttHits& hits, const Conditions& conditions, const Options& options) {
  stt::Reconstructor reconstructor(conditions, options);
  return run_stream(reconstructor, hits, {hits.size()});
}

std::map<std::string, double> quality_of(const SttSample& sample, const Conditions& conditions) {
  Table hits{"hits", {{"event", Type::int64}, {"straw", Type::int32}, {"particle", Type::int64}}};
  std::vector<std::int64_t> numbers(sample.events.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const std::int64_t event : numbers) {
    for (const SttHit& hit : sample.events[event]) {
      hits.columns[0].push_back(event);
      hits.columns[1].push_back(hit.straw);
      hits.columns[2].push_back(hit.particle);
    }
  }
  const Tables result =
      sample.is_stream ? run_stream(sample.events[0], conditions) : run_events(sample.events, conditions);
  const Detector& detector = stt::detector();
  return by_name(detector.evaluate(conditions, {{hits, sample.particles}},
                                   with_keys(result, detector.result, {"", {{"event", numbers}}})));
}

}  // namespace hitweave::test
