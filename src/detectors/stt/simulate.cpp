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

/// In a stream a particle's number also tells its collision.
constexpr std::int64_t kParticlesPerEvent = 10000;

constexpr std::array kBeamSettings{"beam.x_cm", "beam.y_cm", "beam.z_cm"};

int pdg_of(const Particle& particle) {
  constexpr int kMuon = 13, kPion = 211, kProton = 2212;
  if (particle.mass == physics::kMuonMassGev) return -kMuon * particle.charge;
  return (particle.mass == physics::kPionMassGev ? kPion : kProton) * particle.charge;
}

struct Signal {
  std::int64_t event;
  int straw;
  double radius, time;
  std::int64_t particle;  // 0 is noise
};

class HadronSimulator : public Simulator {
 public:
  explicit HadronSimulator(const Conditions& conditions)
      : settings_(conditions.settings),
        geometry_(load_geometry(conditions)),
        response_(load_response(conditions, geometry_)),
        time_of_radius_{response_.radius_of_time.y, response_.radius_of_time.x},
        transport_{geometry_,
                   response_.straw_radius,
                   settings_.number("field.bz_t"),
                   material_of(settings_),
                   number("material"),
                   settings_.flag("simulate.decays")},
        is_stream_(settings_.flag("simulate.stream")) {
    if (number("pt_min_gev") > number("pt_max_gev"))
      throw InputError("simulate.pt_min_gev is above simulate.pt_max_gev");
    if (number("min_angle_deg") > number("max_angle_deg"))
      throw InputError("simulate.min_angle_deg is above simulate.max_angle_deg");
  }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Table particles{"particles",
                    {{is_stream_ ? "collision" : "event", Type::int64},
                     {"particle", Type::int64},
                     {"charge", Type::int32},
                     {"n_straws", Type::int32},
                     {"pt_gev", Type::float32},
                     {"pz_gev", Type::float32}}};
    for (const char* name : {"vx_cm", "vy_cm", "vz_cm", "px0_gev", "py0_gev", "pz0_gev"})
      particles.columns.emplace_back(name, Type::float32);
    for (const char* name : {"pdg", "primary"}) particles.columns.emplace_back(name, Type::int32);
    if (is_stream_) particles.columns.emplace_back("t0_ns", Type::float64);
    std::vector<Signal> signals;
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      add_event(event, is_stream_ ? time_of_event(seed, event) : 0, random, signals, particles);
    }
    return {{hits_of(std::move(signals)), particles}};
  }

 private:
  [[nodiscard]] double number(const std::string& key) const { return settings_.number("simulate." + key); }

  /// A burst's collisions fall at random within it, and are numbered in the order of time.
  [[nodiscard]] double time_of_event(std::uint64_t seed, std::int64_t event) const {
    const std::int64_t per_burst = settings_.integer("simulate.burst_events");
    const std::int64_t burst = event / per_burst;
    math::Random random(~seed, burst);
    std::vector<double> times(per_burst);
    for (double& time : times) time = random.uniform(0, number("burst_ns"));
    std::nth_element(times.begin(), times.begin() + event % per_burst, times.end());
    return number("start_ns") + static_cast<double>(burst) * (number("burst_ns") + number("pause_ns")) +
           times[event % per_burst];
  }

  [[nodiscard]] Particle shoot(bool is_primary, math::Random& random) const {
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
      hadron.position[0] = settings_.number("vertex.sigma_cm") * random.normal();
      hadron.position[1] = settings_.number("vertex.sigma_cm") * random.normal();
      hadron.position[2] = settings_.number("vertex.sigma_z_cm") * random.normal();
    }
    for (int axis = 0; axis < 3; ++axis) hadron.position[axis] += settings_.number(kBeamSettings[axis]);
    return hadron;
  }

  void add_event(std::int64_t event, double t0, math::Random& random, std::vector<Signal>& signals,
                 Table& particles) const {
    const auto fire = [&](const Crossing& crossing, std::int64_t particle) {
      if (response_.channels.masked.contains(crossing.straw)) return false;
      const double radius =
          std::min(std::abs(crossing.radius + response_.sigma * random.normal()), response_.straw_radius);
      const double delay = crossing.time + time_of_radius_(radius) + response_.time_offset(crossing.straw);
      signals.push_back({event, crossing.straw, radius, t0 + std::round(delay * 100) / 100, particle});
      return true;
    };
    const double efficiency = number("efficiency");
    const std::int64_t hadrons = settings_.integer("simulate.particles");
    const auto follow = [&](const Particle& start, std::int64_t index, bool is_primary) {
      const std::int64_t particle = is_stream_ ? event * kParticlesPerEvent + index : index;
      const Flight flight = transport_.flight_of(start, random);
      std::set<int> straws;
      for (const Crossing& crossing : flight.crossings) {
        if (random.chance(efficiency) && fire(crossing, particle)) straws.insert(crossing.straw);
      }
      if (straws.empty()) return flight.muon;
      const Particle& first = flight.at_first_crossing;
      const double pz = first.p * first.direction[2];
      auto column = particles.columns.begin();
      for (const std::int64_t value : {event, particle}) (column++)->push_back(value);
      for (const int value : {start.charge, static_cast<int>(straws.size())}) (column++)->push_back(value);
      for (const double value : {std::sqrt(first.p * first.p - pz * pz), pz})
        (column++)->push_back(static_cast<float>(value));
      for (const double value : start.position) (column++)->push_back(static_cast<float>(value));
      for (const double cosine : start.direction) (column++)->push_back(static_cast<float>(start.p * cosine));
      for (const int value : {pdg_of(start), is_primary ? 1 : 0}) (column++)->push_back(value);
      if (is_stream_) column->push_back(t0);
      return flight.muon;
    };
    for (std::int64_t index = 1; index <= hadrons; ++index) {
      const bool is_primary = !random.chance(number("displaced"));
      if (const std::optional<Particle> muon = follow(shoot(is_primary, random), index, is_primary))
        follow(*muon, hadrons + index, false);
    }
    double noise = number("noise_hits") - random.exponential();
    while (noise > 0) {
      const auto tube = static_cast<std::size_t>(random.uniform(0, static_cast<double>(geometry_.tubes.size())));
      fire({geometry_.tubes[tube].id, random.uniform(0, response_.straw_radius), 0}, 0);
      noise -= random.exponential();
    }
  }

  [[nodiscard]] Table hits_of(std::vector<Signal> signals) const {
    std::ranges::stable_sort(signals, {}, [&](const Signal& own) {
      return std::pair(is_stream_ ? own.time : static_cast<double>(own.event), own.straw);
    });
    Table hits{"hits", {{"straw", Type::int32}, {"time_ns", Type::float64}, {"particle", Type::int64}}};
    if (!is_stream_) {
      hits.columns[1] = {"radius_cm", Type::float32};
      hits.columns.insert(hits.columns.begin(), {"event", Type::int64});
    }
    for (const Signal& signal : signals) {
      auto column = hits.columns.begin();
      if (!is_stream_) (column++)->push_back(signal.event);
      (column++)->push_back(signal.straw);
      if (is_stream_) {
        (column++)->push_back(signal.time);
      } else {
        (column++)->push_back(static_cast<float>(signal.radius));
      }
      column->push_back(signal.particle);
    }
    return hits;
  }

  Settings settings_;
  Geometry geometry_;
  Response response_;
  math::Curve time_of_radius_;
  Transport transport_;
  bool is_stream_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<HadronSimulator>(conditions);
}

}  // namespace hitweave::stt
