#include "detectors/pf/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "detectors/pf/geometry.hpp"
#include "math/random.hpp"

namespace hitweave::pf {
namespace {

constexpr double kAcceptanceEta = 3;

/// The towers at one ieta: for each iphi, its cells from front to back.
struct Ring {
  double eta = 0;
  std::array<std::vector<int>, 72> towers;
};

std::vector<Ring> rings_of(const std::vector<Channel>& cells) {
  std::map<int, Ring> by_ieta;
  for (int i = 0; i < std::ssize(cells); ++i) {
    const Address& address = cells[i].address;
    const auto [ring, is_new] = by_ieta.try_emplace(address.ieta);
    if (is_new) ring->second.eta = cells[i].eta;
    ring->second.towers.at(address.iphi - 1).push_back(i);
    if (std::abs(address.ieta) > 20) ring->second.towers.at(address.iphi % 72).push_back(i);
  }
  std::vector<Ring> rings;
  rings.reserve(by_ieta.size());
  for (auto& [ieta, ring] : by_ieta) rings.push_back(std::move(ring));
  return rings;
}

class ShowerSimulator : public Simulator {
 public:
  explicit ShowerSimulator(const Conditions& conditions)
      : settings_(conditions.settings), cells_(channels_of(conditions)), rings_(rings_of(cells_)) {}

  [[nodiscard]] std::int64_t events_per_batch() const override { return 20; }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Table hits{
        "hits",
        {{"event", Type::int64}, {"detid", Type::int32}, {"energy_gev", Type::float32}, {"time_ns", Type::float32}}};
    const double noise = settings_.number("simulate.noise_gev");
    const double readout = settings_.number("simulate.readout_gev");
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      const std::vector<double> deposits = collide(random);
      for (std::size_t i = 0; i < cells_.size(); ++i) {
        const double energy = deposits[i] + noise * random.normal();
        if (energy < readout) continue;
        // A small pulse has no usable time, and gets CMSSW's marker.
        const double time = energy > 0.5 ? (1 + 3 / std::sqrt(energy)) * random.normal() : -9999;
        hits.columns[0].push_back(event);
        hits.columns[1].push_back(cells_[i].detid);
        hits.columns[2].push_back(static_cast<float>(energy));
        hits.columns[3].push_back(static_cast<float>(time));
      }
    }
    return {{hits}};
  }

 private:
  std::vector<double> collide(math::Random& random) const {
    std::vector<double> deposits(cells_.size(), settings_.number("simulate.pedestal_gev"));
    const auto how_many = [&](const char* key) {
      return static_cast<int>(settings_.number(key) * random.uniform(0.7, 1.3) + random.uniform());
    };
    const auto direction = [&] {
      const double eta = random.uniform(-kAcceptanceEta, kAcceptanceEta);
      return std::pair(eta, random.uniform(0, 2 * math::kPi));
    };
    for (int left = how_many("simulate.particles"); left > 0; --left) {
      const auto [eta, phi] = direction();
      shower(random, 0.7 * random.exponential(), eta, phi, deposits);
    }
    for (int left = how_many("simulate.jets"); left > 0; --left) {
      constexpr int kHadrons = 12;
      const auto [eta, phi] = direction();
      const double pt = 30 * math::exp(std::min(0.6 * random.exponential(), 4.0));
      for (int i = 0; i < kHadrons; ++i) {
        const double own_eta = eta + 0.12 * random.normal();
        const double own_phi = phi + 0.12 * random.normal();
        shower(random, pt / kHadrons * random.exponential(), own_eta, own_phi, deposits);
      }
    }
    return deposits;
  }

  /// A shower is a cloud of spots, some 12 cm wide and longer at higher energies.
  void shower(math::Random& random, double pt, double eta, double phi, std::vector<double>& deposits) const {
    const double stretch = math::cosh(eta);
    const double energy = pt * stretch;
    const double spread = 12 / std::min(190.0, 420 / stretch);
    const int spots = 3 + static_cast<int>(4 * std::sqrt(energy));
    for (int spot = 0; spot < spots; ++spot) {
      const double own_eta = eta + spread * random.normal();
      const double turns = (phi + spread * random.normal()) / (2 * math::kPi);
      const double depth = random.exponential() * (0.2 + 0.05 * math::log(1 + energy));
      const double share = random.exponential() / spots;
      const Ring& ring =
          *std::ranges::min_element(rings_, {}, [&](const Ring& own) { return std::abs(own.eta - own_eta); });
      const std::vector<int>& tower = ring.towers.at(static_cast<int>(72 * (turns - std::floor(turns))) % 72);
      const auto layer = static_cast<std::size_t>(depth * static_cast<double>(tower.size()));
      if (std::abs(own_eta) < kAcceptanceEta && layer < tower.size()) deposits[tower[layer]] += share * energy;
    }
  }

  Settings settings_;
  std::vector<Channel> cells_;
  std::vector<Ring> rings_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<ShowerSimulator>(conditions);
}

}  // namespace hitweave::pf
