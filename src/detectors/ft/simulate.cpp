#include "detectors/ft/simulate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "detectors/ft/field.hpp"
#include "detectors/ft/material.hpp"
#include "detectors/ft/response.hpp"
#include "detectors/straws/magnet_models.hpp"
#include "detectors/straws/magnets.hpp"
#include "math/random.hpp"
#include "physics/material.hpp"
#include "physics/propagation.hpp"
#include "physics/units.hpp"

namespace hitweave::ft {
namespace {

constexpr int kMuon = 13;
constexpr std::array kViewCounts{"n_x12", "n_uv12", "n_x34", "n_uv34", "n_x56", "n_uv56"};

using Particle = physics::TrackAtPlane;

struct Signal {
  double radius;
  int particle;  // 0 is noise
  int layer;
};

/// The signal of each lit straw.
using Signals = std::map<int, Signal>;

/// A particle at the first layer, where tracks are reported, at its first hit, and at the wall if it gets there.
struct History {
  Particle at_ft1, at_first_hit;
  std::optional<Particle> at_wall;
};

physics::Field both_magnets(const Conditions& conditions) {
  Dipole dipole = load_dipole(conditions);
  const Setting& own = conditions.settings.at("simulate.solenoid_t");
  const double otherwise = std::get<double>(own.value);
  const double tesla = own.is_stated ? otherwise : solenoid_tesla(conditions, dipole).value_or(otherwise);
  dipole.field.maps.push_back(straws::solenoid_model(tesla));
  return dipole.field;
}

class MuonSimulator : public Simulator {
 public:
  explicit MuonSimulator(const Conditions& conditions)
      : settings_(conditions.settings),
        geometry_(load_geometry(conditions)),
        field_(both_magnets(conditions)),
        response_(load_response(conditions, geometry_)),
        time_of_radius_{response_.radius_of_time.y, response_.radius_of_time.x},
        material_(settings_),
        efficiency_(settings_.number("simulate.efficiency")) {
    if (settings_.number("simulate.p_min_gev") > settings_.number("simulate.p_max_gev")) {
      throw InputError("simulate.p_min_gev is above simulate.p_max_gev");
    }
  }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Tables sample = empty_sample();
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      Signals signals;
      std::vector<History> histories;
      for (int particle = 1; particle <= settings_.integer("simulate.particles"); ++particle) {
        histories.push_back(follow(emit(random), particle, random, signals));
      }
      add_noise(random, signals);
      write_hits(event, signals, sample.tables[0]);
      for (std::size_t i = 0; i < histories.size(); ++i) {
        write_particle(event, static_cast<int>(i) + 1, histories[i], signals, sample.tables[1]);
      }
    }
    return sample;
  }

 private:
  [[nodiscard]] Particle emit(math::Random& random) const {
    constexpr double kVertexCone = 0.05;
    const double polar = random.uniform(0, settings_.number("simulate.max_angle_deg") * math::kDegree);
    const double azimuth = random.uniform(0, 2 * math::kPi);
    const double z = random.uniform() * settings_.number("simulate.max_vertex_z_cm");
    const double offset = random.uniform() * kVertexCone * z;
    const double side = random.uniform(0, 2 * math::kPi);
    const double p =
        1 / random.uniform(1 / settings_.number("simulate.p_max_gev"), 1 / settings_.number("simulate.p_min_gev"));
    const double slope = math::tan(polar);
    return {z,
            {offset * math::cos(side), offset * math::sin(side), slope * math::cos(azimuth), slope * math::sin(azimuth),
             (random.chance(0.5) ? 1 : -1) / p}};
  }

  /// False if the particle stops, or turns too far away from the beam's direction.
  bool cross_material(Particle& particle, double x0, math::Random& random) const {
    constexpr double kStopsBelowGev = 0.02;
    constexpr double kLongestStretch = 4;
    constexpr double kMassSquared = physics::kMuonMassGev * physics::kMuonMassGev;
    const double stretch = particle.stretch();
    auto& [x, y, tx, ty, qop] = particle.parameters;
    const double angle =
        std::sqrt(material_.scattering_per_x0 * x0 * stretch * physics::scattering_factor(qop * qop, kMassSquared));
    const double across_x = angle * random.normal();
    const double across_y = angle * random.normal();
    const double flat = std::sqrt(1 + tx * tx);
    ty += stretch * (across_x * tx * ty + across_y * stretch) / flat;
    tx += stretch * across_x * flat;
    const double p =
        1 / std::abs(qop) - material_.loss_gev_per_x0 * x0 * stretch * physics::slowing_factor(qop * qop, kMassSquared);
    qop = std::copysign(1 / std::max(p, kStopsBelowGev), qop);
    return p > kStopsBelowGev && particle.stretch() < kLongestStretch;
  }

  bool fly_to(Particle& particle, double z, math::Random& random) const {
    constexpr double kLongestStepCm = 5;
    for (int left = static_cast<int>(std::ceil((z - particle.z) / kLongestStepCm)); left > 0; --left) {
      const double dz = (z - particle.z) / left;
      physics::runge_kutta_step(field_, dz, particle);
      if (!cross_material(particle, material_.gap_x0_per_cm * dz, random)) return false;
    }
    return true;
  }

  /// Returns whether any straw fired.
  bool cross_layer(const Particle& particle, int id, int index, math::Random& random, Signals& signals) const {
    const Layer& layer = geometry_[index];
    const auto [x, y, tx, ty, qop] = particle.parameters;
    const double u = x - layer.tilt * y;
    const double secant = std::sqrt(1 + layer.tilt * layer.tilt + (tx - layer.tilt * ty) * (tx - layer.tilt * ty));
    const double reach = response_.straw_radius * secant;
    bool fired = false;
    auto wire = std::partition_point(layer.wires.begin(), layer.wires.end(),
                                     [&](const Wire& own) { return own.u < u - reach; });
    for (; wire != layer.wires.end() && wire->u < u + reach; ++wire) {
      if (std::abs(y - wire->y_centre) > wire->y_reach || !random.chance(efficiency_)) continue;
      const double distance = std::abs(u - wire->u) / secant;
      const double smeared = std::abs(distance + response_.sigma_of_radius(distance) * random.normal());
      fire(signals, wire->id, {std::min(smeared, response_.straw_radius), id, index});
      fired = true;
    }
    return fired;
  }

  /// A straw reports the first electrons to arrive.
  void fire(Signals& signals, int straw, const Signal& signal) const {
    if (response_.channels.masked.contains(straw)) return;
    const auto [place, is_new] = signals.emplace(straw, signal);
    if (!is_new && signal.radius < place->second.radius) place->second = signal;
  }

  History follow(Particle particle, int id, math::Random& random, Signals& signals) const {
    History history{particle, particle, {}};
    const double first_layer = std::ranges::find_if(geometry_, [](const Layer& own) { return !own.wires.empty(); })->z;
    const auto [x, y, tx, ty, qop] = particle.parameters;
    for (const auto& [z, x0] : material_.upstream(std::sqrt(tx * tx + ty * ty))) {
      if (z < particle.z || z > first_layer) continue;
      if (!fly_to(particle, z, random) || !cross_material(particle, x0, random)) return history;
    }
    bool at_ft1 = true;
    bool has_hit = false;
    for (int index = 0; index < kLayers; ++index) {
      if (geometry_[index].wires.empty()) continue;
      if (!fly_to(particle, geometry_[index].z, random)) return history;
      if (std::exchange(at_ft1, false)) history.at_ft1 = particle;
      if (!has_hit) history.at_first_hit = particle;
      has_hit = cross_layer(particle, id, index, random, signals) || has_hit;
      if (!cross_material(particle, material_.layer_x0, random)) return history;
    }
    if (particle.z < kWallCm && fly_to(particle, kWallCm, random)) history.at_wall = particle;
    return history;
  }

  void add_noise(math::Random& random, Signals& signals) const {
    const double chance = settings_.number("simulate.noise");
    if (chance == 0) return;
    // Drawing the gaps between noisy straws costs far less than a draw for each straw.
    const double mean_gap = chance == 1 ? 0 : -1 / math::log(1 - std::max(chance, 1e-15));
    double place = std::floor(mean_gap * random.exponential());
    for (int index = 0; index < kLayers; ++index) {
      const std::vector<Wire>& wires = geometry_[index].wires;
      while (place < static_cast<double>(wires.size())) {
        fire(signals, wires[static_cast<std::size_t>(place)].id, {random.uniform(0, response_.straw_radius), 0, index});
        place += 1 + std::floor(mean_gap * random.exponential());
      }
      place -= static_cast<double>(wires.size());
    }
  }

  [[nodiscard]] Tables empty_sample() const {
    const char* measured = settings_.flag("simulate.drift_times") ? "drift_time_ns" : "radius_cm";
    Table hits{"hits",
               {{"event", Type::int64}, {"straw", Type::int32}, {measured, Type::float32}, {"particle", Type::int32}}};
    Table particles{"particles", {{"event", Type::int64}}};
    for (const char* name : {"particle", "pdg", "charge", "n_hits", "n_chambers"})
      particles.columns.emplace_back(name, Type::int32);
    for (const char* name : kViewCounts) particles.columns.emplace_back(name, Type::int32);
    for (const char* name : {"px_gev", "py_gev", "pz_gev", "x_cm", "y_cm", "tx", "ty", "x774_cm", "y774_cm"})
      particles.columns.emplace_back(name, Type::float32);
    return {{hits, particles}};
  }

  void write_hits(std::int64_t event, const Signals& signals, Table& hits) const {
    const bool timed = settings_.flag("simulate.drift_times");
    for (const auto& [straw, signal] : signals) {
      hits.columns[0].push_back(event);
      hits.columns[1].push_back(straw);
      hits.columns[2].push_back(static_cast<float>(
          timed ? time_of_radius_(signal.radius) + response_.channels.time_offset(straw) : signal.radius));
      hits.columns[3].push_back(signal.particle);
    }
  }

  static void write_particle(std::int64_t event, int id, const History& history, const Signals& signals,
                             Table& particles) {
    int n_hits = 0;
    std::set<int> chambers;
    std::array<std::set<int>, kViews> layers;
    for (const auto& [straw, signal] : signals) {
      if (signal.particle != id) continue;
      ++n_hits;
      chambers.insert(signal.layer / kViewLayers);
      layers[slot_of(signal.layer) / kViewLayers].insert(signal.layer);
    }
    if (n_hits == 0) return;
    const auto [x, y, tx, ty, qop] = history.at_first_hit.parameters;
    const int charge = qop > 0 ? 1 : -1;
    const double pz = 1 / std::abs(qop) / history.at_first_hit.stretch();
    auto column = particles.columns.begin();
    (column++)->push_back(event);
    for (const int value : {id, -kMuon * charge, charge, n_hits, static_cast<int>(chambers.size())})
      (column++)->push_back(value);
    for (const std::set<int>& view : layers) (column++)->push_back(static_cast<int>(view.size()));
    for (const double value : {pz * tx, pz * ty, pz}) (column++)->push_back(static_cast<float>(value));
    for (int i = 0; i < 4; ++i) (column++)->push_back(static_cast<float>(history.at_ft1.parameters[i]));
    for (int i = 0; i < 2; ++i)
      (column++)->push_back(history.at_wall ? static_cast<float>(history.at_wall->parameters[i]) : NAN);
  }

  Settings settings_;
  Geometry geometry_;
  physics::Field field_;
  Response response_;
  math::Curve time_of_radius_;
  Material material_;
  double efficiency_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<MuonSimulator>(conditions);
}

}  // namespace hitweave::ft
