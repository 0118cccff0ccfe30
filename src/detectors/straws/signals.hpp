#pragma once

// What the straw trackers' simulators share: particles, signals, and the beam that spreads collisions over time.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "detectors/detector.hpp"
#include "math/random.hpp"

namespace hitweave::straws {

using Vector = std::array<double, 3>;

struct Particle {
  Vector position, direction;
  double p, mass;
  int charge;
  double time = 0;  ///< after its collision
  bool is_primary = true;
};

int pdg_of(const Particle& particle);

struct Collision {
  std::int64_t number;
  double t0;                   ///< 0 in events
  std::int64_t particle_base;  ///< its particles count from the one after this
  int n_particles;
  std::function<Particle(int index)> particle;  ///< is asked for each once, in order
};

struct Signal {
  std::int64_t event;
  int channel;
  double radius;
  double time, blind_until;  ///< in a stream; in events `time` is the drift time
  std::int64_t particle;     ///< 0 is noise
};

/// A tracker, as a simulator sees it.
class Exposure {
 public:
  virtual ~Exposure() = default;

  /// The columns of its table `particles`, but for the keys and t0.
  [[nodiscard]] virtual std::vector<Column> truth_columns() const = 0;

  /// Adds a collision's signals, and a row of `particles` for each that has any.
  virtual void expose(const Collision& collision, math::Random& random, std::vector<Signal>& signals,
                      Table& particles) const = 0;
};

std::vector<Setting> stream_simulation_settings(bool has_dead_time);

class Beam {
 public:
  /// One that makes events.
  Beam() = default;
  explicit Beam(const Settings& settings);

  [[nodiscard]] bool is_stream() const { return is_stream_; }

  /// Whole bursts, so that none is cut between two batches.
  [[nodiscard]] std::int64_t events_per_batch() const;

  /// Without its particles.
  [[nodiscard]] Collision collision(std::uint64_t seed, std::int64_t number) const;

  /// A time at random in the burst of this collision.
  [[nodiscard]] double any_time_near(std::int64_t number, math::Random& random) const;

  /// A straw that was crossed at `flight_ns`. Its signal comes `drift_ns` later, and that from its wall `longest_ns`.
  [[nodiscard]] Signal signal(const Collision& collision, int straw, double radius, std::int64_t particle,
                              double flight_ns, double drift_ns, double longest_ns) const;

  /// Its first columns are the keys and t0, which `begin_row` fills. That returns the tracker's first column.
  [[nodiscard]] Table particles(const Exposure& tracker, std::string name = "particles") const;
  std::vector<Column>::iterator begin_row(const Collision& collision, std::int64_t particle, Table& particles) const;

  /// The table `hits`. Events have drift times in place of radii if they are `timed`.
  [[nodiscard]] Table hits(std::vector<Signal> signals, const char* channel = "straw", bool timed = false) const;

 private:
  bool is_stream_ = false, has_dead_time_ = false;
  std::int64_t per_burst_ = 1;
  double burst_ns_ = 0, pause_ns_ = 0, start_ns_ = 0;
};

using Gun = std::function<Particle(math::Random&)>;

/// Shoots `simulate.particles` into one tracker in each collision.
std::unique_ptr<Simulator> simulator_of(const Settings& settings, const Beam& beam, std::unique_ptr<Exposure> tracker,
                                        Gun gun, bool timed = false);

}  // namespace hitweave::straws
