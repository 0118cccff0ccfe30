#include "detectors/straws/signals.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "physics/units.hpp"

namespace hitweave::straws {

int pdg_of(const Particle& particle) {
  constexpr int kMuon = 13, kPion = 211, kProton = 2212;
  if (particle.mass == physics::kMuonMassGev) return -kMuon * particle.charge;
  return (particle.mass == physics::kPionMassGev ? kPion : kProton) * particle.charge;
}

std::vector<Setting> stream_simulation_settings(bool has_dead_time) {
  return {
      {"simulate.stream", false, "Write a stream of hits with time_ns instead of events."},
      {"simulate.burst_events", std::int64_t{40}, "Collisions in each burst of a stream. 40 in 2,000 ns is 20 MHz.", 1,
       10000},
      {"simulate.burst_ns", 2000.0, "Length of a burst.", 1, 1e12},
      {"simulate.pause_ns", 400.0, "Time between bursts.", 0, 1e12},
      {"simulate.start_ns", 0.0, "Time at which the first burst begins.", -1e15, 1e15},
      {"simulate.dead_time", has_dead_time,
       "Whether a straw that was crossed is blind until 20 ns after its longest drift, within a burst."},
  };
}

Beam::Beam(const Settings& settings)
    : is_stream_(settings.flag("simulate.stream")),
      has_dead_time_(is_stream_ && settings.flag("simulate.dead_time")),
      per_burst_(settings.integer("simulate.burst_events")),
      burst_ns_(settings.number("simulate.burst_ns")),
      pause_ns_(settings.number("simulate.pause_ns")),
      start_ns_(settings.number("simulate.start_ns")) {}

std::int64_t Beam::events_per_batch() const {
  constexpr std::int64_t kUsual = 200;
  return is_stream_ ? (kUsual + per_burst_ - 1) / per_burst_ * per_burst_ : kUsual;
}

double Beam::any_time_near(std::int64_t number, math::Random& random) const {
  const std::int64_t burst = number / per_burst_;
  return start_ns_ + static_cast<double>(burst) * (burst_ns_ + pause_ns_) + random.uniform(0, burst_ns_);
}

/// A burst's collisions fall at random within it, and are numbered in the order of time.
Collision Beam::collision(std::uint64_t seed, std::int64_t number) const {
  // In a stream a particle's number also tells its collision.
  constexpr std::int64_t kParticlesPerEvent = 10000;
  if (!is_stream_) return {number, 0, 0, 0, nullptr};
  math::Random random(~seed, number / per_burst_);
  std::vector<double> times(per_burst_);
  for (double& time : times) time = any_time_near(number, random);
  std::nth_element(times.begin(), times.begin() + number % per_burst_, times.end());
  return {number, times[number % per_burst_], number * kParticlesPerEvent, 0, nullptr};
}

Signal Beam::signal(const Collision& collision, int straw, double radius, std::int64_t particle, double flight_ns,
                    double drift_ns, double longest_ns) const {
  constexpr double kPulseNs = 20;
  const double time = is_stream_ ? collision.t0 + std::round((flight_ns + drift_ns) * 100) / 100 : drift_ns;
  return {collision.number, straw, radius, time, collision.t0 + flight_ns + longest_ns + kPulseNs, particle};
}

Table Beam::particles(const Exposure& tracker, std::string name) const {
  Table table{std::move(name), {{is_stream_ ? "collision" : "event", Type::int64}, {"particle", Type::int64}}};
  if (is_stream_) table.columns.emplace_back("t0_ns", Type::float64);
  for (Column& column : tracker.truth_columns()) table.columns.push_back(std::move(column));
  return table;
}

std::vector<Column>::iterator Beam::begin_row(const Collision& collision, std::int64_t particle,
                                              Table& particles) const {
  auto column = particles.columns.begin();
  for (const std::int64_t value : {collision.number, particle}) (column++)->push_back(value);
  if (is_stream_) (column++)->push_back(collision.t0);
  return column;
}

Table Beam::hits(std::vector<Signal> signals, const char* channel, bool timed) const {
  std::ranges::stable_sort(signals, {}, [&](const Signal& own) {
    return std::pair(is_stream_ ? own.time : static_cast<double>(own.event), own.channel);
  });
  Table hits{"hits", {{channel, Type::int32}, {"time_ns", Type::float64}, {"particle", Type::int64}}};
  if (!is_stream_) {
    hits.columns[1] = {timed ? "drift_time_ns" : "radius_cm", Type::float32};
    hits.columns.insert(hits.columns.begin(), {"event", Type::int64});
  }
  std::map<std::pair<std::int64_t, int>, double> blind_until;
  for (const Signal& signal : signals) {
    if (has_dead_time_) {
      // A hit that is lost keeps its straw blind in its turn.
      double& until = blind_until.try_emplace({signal.event / per_burst_, signal.channel}, -HUGE_VAL).first->second;
      if (signal.time < std::exchange(until, std::max(until, signal.blind_until))) continue;
    }
    auto column = hits.columns.begin();
    if (!is_stream_) (column++)->push_back(signal.event);
    (column++)->push_back(signal.channel);
    if (is_stream_) {
      (column++)->push_back(signal.time);
    } else {
      (column++)->push_back(static_cast<float>(timed ? signal.time : signal.radius));
    }
    column->push_back(signal.particle);
  }
  return hits;
}

namespace {

class OneTracker : public Simulator {
 public:
  OneTracker(const Settings& settings, const Beam& beam, std::unique_ptr<Exposure> tracker, Gun gun, bool timed)
      : beam_(beam),
        particles_(static_cast<int>(settings.integer("simulate.particles"))),
        tracker_(std::move(tracker)),
        gun_(std::move(gun)),
        timed_(timed) {}

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Table particles = beam_.particles(*tracker_);
    std::vector<Signal> signals;
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      Collision collision = beam_.collision(seed, event);
      collision.n_particles = particles_;
      collision.particle = [&](int /*index*/) { return gun_(random); };
      tracker_->expose(collision, random, signals, particles);
    }
    return {{beam_.hits(std::move(signals), "straw", timed_), particles}};
  }

  [[nodiscard]] std::int64_t events_per_batch() const override { return beam_.events_per_batch(); }

 private:
  Beam beam_;
  int particles_;
  std::unique_ptr<Exposure> tracker_;
  Gun gun_;
  bool timed_;
};

}  // namespace

std::unique_ptr<Simulator> simulator_of(const Settings& settings, const Beam& beam, std::unique_ptr<Exposure> tracker,
                                        Gun gun, bool timed) {
  return std::make_unique<OneTracker>(settings, beam, std::move(tracker), std::move(gun), timed);
}

}  // namespace hitweave::straws
