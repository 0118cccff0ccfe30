#include "detectors/stt/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "detectors/stt/build_model.hpp"
#include "detectors/stt/response.hpp"
#include "detectors/stt/transport.hpp"
#include "physics/units.hpp"

namespace hitweave::stt {
namespace {

constexpr std::array kBeamSettings{"beam.x_cm", "beam.y_cm", "beam.z_cm"};

Particle shoot(const Settings& settings, math::Random& random) {
  const auto number = [&](const std::string& key) { return settings.number("simulate." + key); };
  const bool is_primary = !random.chance(number("displaced"));
  const double pt = math::exp(random.uniform(math::log(number("pt_min_gev")), math::log(number("pt_max_gev"))));
  const double polar = random.uniform(number("min_angle_deg"), number("max_angle_deg")) * math::kDegree;
  const double phi = random.uniform(0, 2 * math::kPi);
  const bool is_proton = random.chance(number("protons"));
  Particle hadron{{},
                  {math::sin(polar) * math::cos(phi), math::sin(polar) * math::sin(phi), math::cos(polar)},
                  pt / math::sin(polar),
                  is_proton ? physics::kProtonMassGev : physics::kPionMassGev,
                  is_proton || random.chance(0.5) ? 1 : -1};
  if (!is_primary) {
    // Like the daughter of a strange particle: some centimetres out, at an angle to its parent.
    const double across = random.uniform(2, 15);
    const double parent = phi + random.uniform(-0.8, 0.8);
    const double z = random.uniform(0, 25);
    hadron.position = {across * math::cos(parent), across * math::sin(parent), z};
    hadron.time = std::sqrt(across * across + z * z) / physics::kLightCmPerNs;
  } else {
    hadron.position[0] = settings.number("vertex.sigma_cm") * random.normal();
    hadron.position[1] = settings.number("vertex.sigma_cm") * random.normal();
    hadron.position[2] = settings.number("vertex.sigma_z_cm") * random.normal();
  }
  for (int axis = 0; axis < 3; ++axis) hadron.position[axis] += settings.number(kBeamSettings[axis]);
  hadron.is_primary = is_primary;
  return hadron;
}

class Straws : public straws::Exposure {
 public:
  explicit Straws(const Conditions& conditions)
      : settings_(conditions.settings),
        beam_(settings_),
        geometry_(load_geometry(conditions)),
        response_(load_response(conditions, geometry_)),
        time_of_radius_{response_.radius_of_time.y, response_.radius_of_time.x},
        transport_{geometry_,
                   response_.straw_radius,
                   settings_.number("field.bz_t"),
                   material_of(settings_),
                   settings_.number("simulate.material"),
                   settings_.flag("simulate.decays")} {}

  [[nodiscard]] std::vector<Column> truth_columns() const override {
    std::vector<Column> columns{{"charge", Type::int32}, {"n_straws", Type::int32}};
    for (const char* name : {"pt_gev", "pz_gev", "vx_cm", "vy_cm", "vz_cm", "px0_gev", "py0_gev", "pz0_gev"})
      columns.emplace_back(name, Type::float32);
    for (const char* name : {"pdg", "primary"}) columns.emplace_back(name, Type::int32);
    return columns;
  }

  void expose(const straws::Collision& collision, math::Random& random, std::vector<straws::Signal>& signals,
              Table& particles) const override {
    const auto fire = [&](const Crossing& crossing, std::int64_t particle) {
      if (response_.channels.masked.contains(crossing.straw)) return false;
      const double radius =
          std::min(std::abs(crossing.radius + response_.sigma * random.normal()), response_.straw_radius);
      const double offset = response_.time_offset(crossing.straw);
      signals.push_back(beam_.signal(collision, crossing.straw, radius, particle, crossing.time,
                                     time_of_radius_(radius) + offset, time_of_radius_.y.back() + offset));
      return true;
    };
    const double efficiency = settings_.number("simulate.efficiency");
    const auto follow = [&](const Particle& start, std::int64_t index, bool is_primary) {
      const std::int64_t particle = collision.particle_base + index;
      const Flight flight = transport_.flight_of(start, random);
      std::set<int> lit;
      for (const Crossing& crossing : flight.crossings) {
        if (random.chance(efficiency) && fire(crossing, particle)) lit.insert(crossing.straw);
      }
      if (lit.empty()) return flight.muon;
      const Particle& first = flight.at_first_crossing;
      const double pz = first.p * first.direction[2];
      auto column = beam_.begin_row(collision, particle, particles);
      for (const int value : {start.charge, static_cast<int>(lit.size())}) (column++)->push_back(value);
      for (const double value : {std::sqrt(first.p * first.p - pz * pz), pz})
        (column++)->push_back(static_cast<float>(value));
      for (const double value : start.position) (column++)->push_back(static_cast<float>(value));
      for (const double cosine : start.direction) (column++)->push_back(static_cast<float>(start.p * cosine));
      for (const int value : {straws::pdg_of(start), is_primary ? 1 : 0}) (column++)->push_back(value);
      return flight.muon;
    };
    for (int index = 1; index <= collision.n_particles; ++index) {
      const Particle start = collision.particle(index - 1);
      if (const std::optional<Particle> muon = follow(start, index, start.is_primary))
        follow(*muon, collision.n_particles + index, false);
    }
    double noise = settings_.number("simulate.noise_hits") - random.exponential();
    while (noise > 0) {
      const auto tube = static_cast<std::size_t>(random.uniform(0, static_cast<double>(geometry_.tubes.size())));
      fire({geometry_.tubes[tube].id, random.uniform(0, response_.straw_radius), 0}, 0);
      noise -= random.exponential();
    }
  }

 private:
  Settings settings_;
  straws::Beam beam_;
  Geometry geometry_;
  Response response_;
  math::Curve time_of_radius_;
  Transport transport_;
};

}  // namespace

std::unique_ptr<straws::Exposure> make_exposure(const Conditions& conditions) {
  return std::make_unique<Straws>(conditions);
}

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  const Settings& settings = conditions.settings;
  if (settings.number("simulate.pt_min_gev") > settings.number("simulate.pt_max_gev"))
    throw InputError("simulate.pt_min_gev is above simulate.pt_max_gev");
  if (settings.number("simulate.min_angle_deg") > settings.number("simulate.max_angle_deg"))
    throw InputError("simulate.min_angle_deg is above simulate.max_angle_deg");
  return straws::simulator_of(settings, straws::Beam(settings), make_exposure(conditions),
                              [settings](math::Random& random) { return shoot(settings, random); });
}

}  // namespace hitweave::stt
