#include "detectors/tpc/simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/rows.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "detectors/tpc/columns.hpp"
#include "detectors/tpc/transport.hpp"
#include "physics/units.hpp"

namespace hitweave::tpc {
namespace {

constexpr double kMaxEta = 1.5;

/// Beyond this a track lights a whole stretch of a row, and no cluster is found.
constexpr double kMaxSinPhi = 0.97;

struct SimulatedHit {
  Crossing truth;
  double y, z;
  int particle, second_particle;  // 0 for noise, and for none
};

double primaries_of(const Settings& settings) {
  const std::string& name = settings.text("simulate.collision");
  const std::map<std::string, double> known{{"pp", 30}, {"peripheral", 1000}, {"central", 12000}};
  if (!known.contains(name))
    throw InputError(fmt::format("simulate.collision must be pp, peripheral or central, not {}", shown(name)));
  const double primaries = known.at(name) * settings.number("simulate.scale");
  const double particles = 1 + settings.number("simulate.secondaries") + settings.number("simulate.loopers");
  if (primaries * (150 * particles + settings.number("simulate.noise_hits")) > 0x1p24)
    throw InputError("events would have over 16 million clusters; lower simulate.scale");
  return primaries;
}

Particle hadron(math::Random& random, double z) {
  const double eta = random.uniform(-kMaxEta, kMaxEta);
  const double kind = random.uniform();
  const double mass = kind < 0.83   ? physics::kPionMassGev
                      : kind < 0.95 ? physics::kKaonMassGev
                                    : physics::kProtonMassGev;
  const double azimuth = random.uniform(-math::kPi, math::kPi);
  // Thermal with flow, which favours the heavy, and a hard tail.
  double pt = 0.03 + (0.19 + 0.3 * mass) * (random.exponential() + random.exponential());
  if (random.chance(0.01)) pt = 2 * math::exp(std::min(0.5 * random.exponential(), 3.0));
  return {0, 0, z, azimuth, math::sinh(eta), pt, mass, random.chance(0.5) ? 1 : -1};
}

/// Moves the start along the line of flight, and kinks the direction there.
Particle displaced(Particle particle, double radius, double kink, math::Random& random) {
  particle.x = radius * math::cos(particle.azimuth);
  particle.y = radius * math::sin(particle.azimuth);
  particle.z += radius * particle.tan_dip;
  particle.azimuth += kink * random.normal();
  particle.tan_dip += std::min(kink, 0.5) * random.normal();
  return particle;
}

/// Sorts the hits by line, and joins close pairs.
void merge_close(std::vector<SimulatedHit>& hits, double reach_y) {
  const double reach_z = reach_y * 4 / 3;
  const auto line_of = [](const SimulatedHit& hit) { return hit.truth.sector * kMaxRows + hit.truth.row; };
  std::ranges::stable_sort(hits, {}, [&](const SimulatedHit& hit) { return std::pair(line_of(hit), hit.z); });
  for (auto own = hits.begin(); own != hits.end(); ++own) {
    for (auto other = own + 1; own->particle >= 0 && other != hits.end(); ++other) {
      if (line_of(*other) != line_of(*own) || other->z - own->z >= reach_z) break;
      const double dy = (other->y - own->y) / reach_y;
      const double dz = (other->z - own->z) / reach_z;
      if (other->particle < 0 || dy * dy + dz * dz >= 1) continue;
      if (own->particle == 0) std::swap(own->particle, other->particle), own->truth = other->truth;
      own->y = (own->y + other->y) / 2;
      own->z = (own->z + other->z) / 2;
      own->second_particle = other->particle == own->particle ? 0 : other->particle;
      other->particle = -1;
      break;
    }
  }
  std::erase_if(hits, [](const SimulatedHit& hit) { return hit.particle < 0; });
}

class CollisionSimulator : public Simulator {
 public:
  explicit CollisionSimulator(const Conditions& conditions)
      : settings_(conditions.settings),
        rows_(rows_of(conditions)),
        masked_(masked_lines(conditions, static_cast<int>(rows_.size()))),
        model_(model_of(settings_)),
        transport_(rows_, model_, settings_.number("simulate.material")),
        primaries_(primaries_of(settings_)) {}

  [[nodiscard]] std::int64_t events_per_batch() const override { return 1 + static_cast<int>(300 / (primaries_ + 3)); }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Table hits{"hits", {{"event", Type::int64}, {"sector", Type::int32}, {"row", Type::int32}}};
    for (const char* name : {"x_cm", "y_cm", "z_cm"}) hits.columns.emplace_back(name, Type::float32);
    for (const char* name : {"particle", "second_particle"}) hits.columns.emplace_back(name, Type::int32);
    for (const char* name : kParameterNames) hits.columns.emplace_back(std::string("true_") + name, Type::float32);
    Table particles{"particles", {{"event", Type::int64}}};
    for (const char* name : {"particle", "primary", "charge"}) particles.columns.emplace_back(name, Type::int32);
    for (const char* name : {"pt_gev", "eta", "mass_gev"}) particles.columns.emplace_back(name, Type::float32);

    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      std::vector<SimulatedHit> made;
      int id = 0;
      for (const auto& [particle, is_primary] : collide(random)) {
        stop_if_asked();
        const double eta = math::log(particle.tan_dip + std::sqrt(1 + particle.tan_dip * particle.tan_dip));
        add_row(particles, event, ++id, is_primary ? 1 : 0, particle.charge, static_cast<float>(particle.pt),
                static_cast<float>(eta), static_cast<float>(particle.mass));
        detect(transport_.follow(particle, random), id, random, made);
      }
      add_noise(random, made);
      merge_close(made, settings_.number("simulate.merge_cm"));
      const auto add_hit = [&](const SimulatedHit& hit, auto... truth) {
        add_row(hits, event, hit.truth.sector, hit.truth.row, static_cast<float>(rows_[hit.truth.row].x),
                static_cast<float>(hit.y), static_cast<float>(hit.z), hit.particle, hit.second_particle,
                static_cast<float>(truth)...);
      };
      for (const SimulatedHit& hit : made) {
        stop_if_asked();
        const Crossing& at = hit.truth;
        if (masked_.empty() || masked_[at.sector * kMaxRows + at.row] == 0)
          add_hit(hit, at.y, at.z, at.sin_phi, at.tan_dip, at.q_over_pt);
      }
    }
    return {{hits, particles}};
  }

 private:
  [[nodiscard]] int how_many(double for_each_primary, math::Random& random) const {
    return static_cast<int>(primaries_ * for_each_primary + random.uniform());
  }

  std::vector<std::pair<Particle, bool>> collide(math::Random& random) const {
    std::vector<std::pair<Particle, bool>> particles;
    const double vertex_z = 5 * random.normal();
    for (int left = how_many(1, random); left > 0; --left) particles.emplace_back(hadron(random, vertex_z), true);
    for (int left = how_many(settings_.number("simulate.secondaries"), random); left > 0; --left) {
      Particle daughter = hadron(random, vertex_z);
      daughter.pt = 0.02 + 0.5 * daughter.pt;
      const double radius = 3 + 50 * random.exponential();
      particles.emplace_back(displaced(daughter, radius, 0.08 / (0.1 + daughter.pt), random), false);
    }
    for (int left = how_many(settings_.number("simulate.loopers"), random); left > 0; --left) {
      Particle electron = hadron(random, vertex_z);
      electron.mass = physics::kElectronMassGev;
      electron.pt = 0.015 + 0.025 * random.exponential();
      const double radius = random.uniform(rows_.front().x, rows_.back().x);
      particles.emplace_back(displaced(electron, radius, 1.5, random), false);
    }
    return particles;
  }

  void detect(const std::vector<Crossing>& crossings, int id, math::Random& random,
              std::vector<SimulatedHit>& hits) const {
    const double efficiency = settings_.number("simulate.efficiency");
    for (const Crossing& at : crossings) {
      if (std::abs(at.sin_phi) > kMaxSinPhi || !random.chance(efficiency)) continue;
      const double diffusion = 1 + (kDriftLength - std::abs(at.z)) / kDoublingDrift;
      const double angular = kAngularVariance * rows_[at.row].pad_length / (1 - at.sin_phi * at.sin_phi);
      const double dy = std::sqrt(model_.variance_y * diffusion + angular * at.sin_phi * at.sin_phi) * random.normal();
      const double dz = std::sqrt(model_.variance_z * diffusion + angular * at.tan_dip * at.tan_dip) * random.normal();
      if (std::abs(at.y + dy) < rows_[at.row].half_width + 1) hits.push_back({at, at.y + dy, at.z + dz, id, 0});
    }
  }

  void add_noise(math::Random& random, std::vector<SimulatedHit>& hits) const {
    for (int left = how_many(settings_.number("simulate.noise_hits"), random); left > 0; --left) {
      const auto sector = static_cast<int>(random.uniform(0, kSectors));
      const auto row = static_cast<int>(random.uniform(0, static_cast<double>(rows_.size())));
      const double y = rows_[row].half_width * random.uniform(-1, 1);
      const double z = random.uniform(0, sector < kSectorsPerSide ? kDriftLength : -kDriftLength);
      hits.push_back({{sector, row, 0, 0, 0, 0, 0}, y, z, 0, 0});
    }
  }

  Settings settings_;
  std::vector<PadRow> rows_;
  std::vector<int> masked_;
  Model model_;
  Transport transport_;
  double primaries_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<CollisionSimulator>(conditions);
}

}  // namespace hitweave::tpc
