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

constexpr std::array kViewCounts{"n_x12", "n_uv12", "n_x34", "n_uv34", "n_x56", "n_uv56"};

struct Particle : physics::TrackAtPlane {
  double mass, time;
};

struct Signal {
  double radius;
  int particle;  // 0 is noise
  int layer;
  double flight_ns = 0;
};

/// The signal of each lit straw.
using Signals = std::map<int, Signal>;

/// A particle at the first layer, where tracks are reported, at its first hit, and at the wall if it gets there.
struct History {
  int pdg;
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

straws::Particle shoot(const Settings& settings, math::Random& random) {
  constexpr double kVertexCone = 0.05;
  const double polar = random.uniform(0, settings.number("simulate.max_angle_deg") * math::kDegree);
  const double azimuth = random.uniform(0, 2 * math::kPi);
  const double z = random.uniform() * settings.number("simulate.max_vertex_z_cm");
  const double offset = random.uniform() * kVertexCone * z;
  const double side = random.uniform(0, 2 * math::kPi);
  const double p =
      1 / random.uniform(1 / settings.number("simulate.p_max_gev"), 1 / settings.number("simulate.p_min_gev"));
  const double across = math::sin(polar);
  return {{offset * math::cos(side), offset * math::sin(side), z},
          {across * math::cos(azimuth), across * math::sin(azimuth), math::cos(polar)},
          p,
          physics::kMuonMassGev,
          random.chance(0.5) ? 1 : -1,
          z / physics::kLightCmPerNs};
}

class Chambers : public straws::Exposure {
 public:
  explicit Chambers(const Conditions& conditions)
      : settings_(conditions.settings),
        beam_(settings_),
        geometry_(load_geometry(conditions)),
        field_(both_magnets(conditions)),
        response_(load_response(conditions, geometry_)),
        time_of_radius_{response_.radius_of_time.y, response_.radius_of_time.x},
        material_(settings_),
        efficiency_(settings_.number("simulate.efficiency")) {}

  [[nodiscard]] std::vector<Column> truth_columns() const override {
    std::vector<Column> columns;
    for (const char* name : {"pdg", "charge", "n_hits", "n_chambers"}) columns.emplace_back(name, Type::int32);
    for (const char* name : kViewCounts) columns.emplace_back(name, Type::int32);
    for (const char* name : {"px_gev", "py_gev", "pz_gev", "x_cm", "y_cm", "tx", "ty", "x774_cm", "y774_cm"})
      columns.emplace_back(name, Type::float32);
    return columns;
  }

  void expose(const straws::Collision& collision, math::Random& random, std::vector<straws::Signal>& all,
              Table& particles) const override {
    Signals signals;
    std::vector<History> histories;
    for (int index = 1; index <= collision.n_particles; ++index)
      histories.push_back(follow(collision.particle(index - 1), index, random, signals));
    add_noise(random, signals);
    for (const auto& [straw, signal] : signals) {
      const double offset = response_.channels.time_offset(straw);
      all.push_back(beam_.signal(collision, straw, signal.radius,
                                 signal.particle > 0 ? collision.particle_base + signal.particle : 0, signal.flight_ns,
                                 time_of_radius_(signal.radius) + offset, time_of_radius_.y.back() + offset));
    }
    for (int index = 1; index <= collision.n_particles; ++index)
      write_particle(collision, index, histories[index - 1], signals, particles);
  }

 private:
  /// False if the particle stops, or turns too far away from the beam's direction.
  bool cross_material(Particle& particle, double x0, math::Random& random, double loss_share = 1) const {
    constexpr double kStopsBelowGev = 0.02;
    constexpr double kLongestStretch = 4;
    const double mass_squared = particle.mass * particle.mass;
    const double stretch = particle.stretch();
    auto& [x, y, tx, ty, qop] = particle.parameters;
    const double angle =
        std::sqrt(material_.scattering_per_x0 * x0 * stretch * physics::scattering_factor(qop * qop, mass_squared));
    const double across_x = angle * random.normal();
    const double across_y = angle * random.normal();
    const double flat = std::sqrt(1 + tx * tx);
    ty += stretch * (across_x * tx * ty + across_y * stretch) / flat;
    tx += stretch * across_x * flat;
    const double p = 1 / std::abs(qop) - loss_share * material_.loss_gev_per_x0 * x0 * stretch *
                                             physics::slowing_factor(qop * qop, mass_squared);
    qop = std::copysign(1 / std::max(p, kStopsBelowGev), qop);
    return p > kStopsBelowGev && particle.stretch() < kLongestStretch;
  }

  bool fly_to(Particle& particle, double z, math::Random& random) const {
    constexpr double kLongestStepCm = 5;
    for (int left = static_cast<int>(std::ceil((z - particle.z) / kLongestStepCm)); left > 0; --left) {
      const double dz = (z - particle.z) / left;
      const double per_gamma_beta = particle.mass * particle.parameters[4];
      particle.time += physics::runge_kutta_step(field_, dz, particle) *
                       std::sqrt(1 + per_gamma_beta * per_gamma_beta) / physics::kLightCmPerNs;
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
      fire(signals, wire->id, {std::min(smeared, response_.straw_radius), id, index, particle.time});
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

  History follow(const straws::Particle& start, int id, math::Random& random, Signals& signals) const {
    constexpr double kLeastCosine = 0.25;  // a steeper one never gets here
    const auto& [along_x, along_y, along_z] = start.direction;
    const double per_z = 1 / std::max(along_z, kLeastCosine);
    Particle particle{
        {start.position[2],
         {start.position[0], start.position[1], along_x * per_z, along_y * per_z, start.charge / start.p}},
        start.mass,
        start.time};
    History history{straws::pdg_of(start), particle, particle, {}};
    if (along_z < kLeastCosine) return history;
    const double first_layer = std::ranges::find_if(geometry_, [](const Layer& own) { return !own.wires.empty(); })->z;
    const auto [x, y, tx, ty, qop] = particle.parameters;
    for (const auto& [z, x0, loss_share] :
         material_.upstream(std::sqrt(tx * tx + ty * ty), std::sqrt(x * x + y * y), particle.z)) {
      if (z < particle.z || z > first_layer) continue;
      if (!fly_to(particle, z, random) || !cross_material(particle, x0, random, loss_share)) return history;
    }
    bool at_ft1 = true;
    bool has_hit = false;
    for (int index = 0; index < kLayers; ++index) {
      if (geometry_[index].wires.empty() || geometry_[index].z < particle.z) continue;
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

  void write_particle(const straws::Collision& collision, int id, const History& history, const Signals& signals,
                      Table& particles) const {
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
    auto column = beam_.begin_row(collision, collision.particle_base + id, particles);
    for (const int value : {history.pdg, charge, n_hits, static_cast<int>(chambers.size())})
      (column++)->push_back(value);
    for (const std::set<int>& view : layers) (column++)->push_back(static_cast<int>(view.size()));
    for (const double value : {pz * tx, pz * ty, pz}) (column++)->push_back(static_cast<float>(value));
    for (int i = 0; i < 4; ++i) (column++)->push_back(static_cast<float>(history.at_ft1.parameters[i]));
    for (int i = 0; i < 2; ++i)
      (column++)->push_back(history.at_wall ? static_cast<float>(history.at_wall->parameters[i]) : NAN);
  }

  Settings settings_;
  straws::Beam beam_;
  Geometry geometry_;
  physics::Field field_;
  Response response_;
  math::Curve time_of_radius_;
  Material material_;
  double efficiency_;
};

}  // namespace

std::unique_ptr<straws::Exposure> make_exposure(const Conditions& conditions) {
  return std::make_unique<Chambers>(conditions);
}

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  const Settings& settings = conditions.settings;
  if (settings.number("simulate.p_min_gev") > settings.number("simulate.p_max_gev"))
    throw InputError("simulate.p_min_gev is above simulate.p_max_gev");
  return straws::simulator_of(
      settings, straws::Beam(settings), make_exposure(conditions),
      [settings](math::Random& random) { return shoot(settings, random); }, settings.flag("simulate.drift_times"));
}

}  // namespace hitweave::ft
