#include "detectors/panda/simulate.hpp"

#include <array>

#include "detectors/ft/simulate.hpp"
#include "detectors/panda/generator.hpp"
#include "detectors/panda/settings.hpp"
#include "detectors/straws/magnets.hpp"
#include "detectors/stt/simulate.hpp"
#include "hitweave/panda.hpp"

namespace hitweave::panda {
namespace {

/// Each tracker follows a particle for itself, so one that both see scatters differently on its way to each.
class BothTrackers : public Simulator {
 public:
  explicit BothTrackers(const Conditions& conditions)
      : settings_(conditions.settings),
        beam_(settings_),
        trackers_{ft::make_exposure(conditions_of_part("ft", conditions)),
                  stt::make_exposure(conditions_of_part("stt", conditions))} {}

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    std::array particles{beam_.particles(*trackers_[0], "ft_particles"),
                         beam_.particles(*trackers_[1], "stt_particles")};
    for (Table& table : particles) {
      table.columns.emplace_back("mother", Type::int64);
      table.columns.emplace_back("mother_pdg", Type::int32);
    }
    std::vector<straws::Signal> signals;
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      const std::vector<Product> products = products_of_collision(random);
      straws::Collision collision = beam_.collision(seed, event);
      collision.n_particles = static_cast<int>(products.size());
      collision.particle = [&](int index) -> straws::Particle { return products[index]; };
      for (const int part : {0, 1}) {
        const std::size_t before = signals.size();
        trackers_[part]->expose(collision, random, signals, particles[part]);
        for (straws::Signal& signal : std::span(signals).subspan(before)) signal.channel += part * kFirstSttChannel;
        add_mothers(collision, products, particles[part]);
      }
      if (beam_.is_stream()) add_candidates(collision, random, signals);
    }
    return {{beam_.hits(std::move(signals), "channel"), particles[0], particles[1]}};
  }

  [[nodiscard]] std::int64_t events_per_batch() const override { return beam_.events_per_batch(); }

 private:
  [[nodiscard]] std::vector<Product> products_of_collision(math::Random& random) const {
    const double beam = settings_.number(straws::kBeamMomentum);
    std::vector<Product> products =
        random.chance(settings_.number("simulate.lambdas"))
            ? lambda_pair(beam, random)
            : pions(static_cast<int>(settings_.integer("simulate.particles")), beam, random);
    const straws::Vector target{
        settings_.number("beam.x_cm") + settings_.number("stt.vertex.sigma_cm") * random.normal(),
        settings_.number("beam.y_cm") + settings_.number("stt.vertex.sigma_cm") * random.normal(),
        settings_.number("beam.z_cm") + settings_.number("stt.vertex.sigma_z_cm") * random.normal()};
    for (Product& product : products) {
      for (int axis = 0; axis < 3; ++axis) product.position[axis] += target[axis];
    }
    return products;
  }

  /// Mothers have the numbers after their collision's products.
  static void add_mothers(const straws::Collision& collision, const std::vector<Product>& products, Table& particles) {
    for (std::size_t row = particles["mother"].size(); row < particles["particle"].size(); ++row) {
      const int pdg = products[particles["particle"].integer(row) - collision.particle_base - 1].mother_pdg;
      particles["mother"].push_back(pdg == 0 ? 0 : collision.particle_base + collision.n_particles + (pdg < 0 ? 1 : 2));
      particles["mother_pdg"].push_back(pdg);
    }
  }

  void add_candidates(const straws::Collision& collision, math::Random& random,
                      std::vector<straws::Signal>& signals) const {
    const auto add = [&](double time) { signals.push_back({collision.number, kCandidateChannel, 0, time, time, 0}); };
    if (random.chance(settings_.number("simulate.t0_efficiency")))
      add(collision.t0 + settings_.number("t0.candidate_sigma_ns") * random.normal());
    if (random.chance(settings_.number("simulate.t0_false"))) add(beam_.any_time_near(collision.number, random));
  }

  Settings settings_;
  straws::Beam beam_;
  std::array<std::unique_ptr<straws::Exposure>, 2> trackers_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<BothTrackers>(conditions);
}

}  // namespace hitweave::panda
