#include "detectors/velo/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/rows.hpp"
#include "detectors/velo/geometry.hpp"
#include "detectors/velo/tracks/step.hpp"
#include "detectors/velo/transport.hpp"

namespace hitweave::velo {
namespace {

constexpr int kSensorPixels = lhcb::kColumns * lhcb::kRows;
constexpr int kAllPixels = kSensors * kSensorPixels;

Table table_of(const char* name, std::initializer_list<std::pair<const char*, Type>> columns) {
  Table table{name, {{"event", Type::int64}}};
  for (const auto& [column, type] : columns) table.columns.emplace_back(column, type);
  return table;
}

struct Sample {
  static constexpr Type kInt = Type::int32;
  static constexpr Type kFloat = Type::float32;
  Table pixels = table_of("hits", {{"sensor", kInt}, {"col", kInt}, {"row", kInt}});
  Table clusters = table_of("clusters", {{"module", kInt},
                                         {"x_mm", kFloat},
                                         {"y_mm", kFloat},
                                         {"z_mm", kFloat},
                                         {"lhcb_id", Type::uint32},
                                         {"particle", kInt}});
  Table more_owners = table_of("more_owners", {{"hit", kInt}, {"particle", kInt}});
  Table particles = table_of("particles", {{"particle", kInt},
                                           {"pdg", kInt},
                                           {"p_gev", kFloat},
                                           {"pt_gev", kFloat},
                                           {"eta", kFloat},
                                           {"phi", kFloat},
                                           {"is_long", kInt},
                                           {"from_beauty", kInt},
                                           {"from_strange", kInt},
                                           {"vertex", kInt}});
  Table vertices = table_of("vertices", {{"vertex", kInt},
                                         {"x_mm", kFloat},
                                         {"y_mm", kFloat},
                                         {"z_mm", kFloat},
                                         {"z_error_mm", kFloat},
                                         {"n_tracks", kInt}});
};

class CollisionSimulator : public Simulator {
 public:
  explicit CollisionSimulator(const Conditions& conditions)
      : model_(build_model(conditions).model),
        transport_(model_),
        beam_(tracks::beam_in(conditions.settings)),
        crossings_(conditions.settings.number("simulate.clusters")),
        occupancy_(conditions.settings.number("simulate.occupancy")),
        gives_positions_(conditions.settings.text("simulate.format") == "hits") {}

  [[nodiscard]] std::int64_t events_per_batch() const override {
    constexpr double kPixelsPerPiece = 2e5;
    return static_cast<std::int64_t>(
        std::clamp(kPixelsPerPiece / (2 * crossings_ + occupancy_ * kAllPixels + 1), 1.0, 200.0));
  }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Sample sample;
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      const Owners owners = add_collisions(event, random, sample);
      std::vector<Pixel> pixels;
      for (const auto& [pixel, particle] : owners) pixels.push_back(pixel);
      add_noise(random, pixels);
      std::ranges::sort(pixels);
      pixels.erase(std::unique(pixels.begin(), pixels.end()), pixels.end());
      for (const Pixel& pixel : pixels) add_row(sample.pixels, event, pixel.sensor, pixel.column, pixel.row);
      add_clusters(event, std::move(pixels), owners, sample);
    }
    Tables tables;
    if (gives_positions_) sample.clusters.name = "hits";
    for (Table* table : {&sample.pixels, &sample.clusters, &sample.more_owners, &sample.particles, &sample.vertices}) {
      if (table != &sample.pixels || !gives_positions_) tables.tables.push_back(std::move(*table));
    }
    return tables;
  }

 private:
  /// Each lit pixel, with each particle that lit it.
  using Owners = std::set<std::pair<Pixel, int>>;

  /// Collisions are added until the event has its number of crossings, which cuts the last one short.
  Owners add_collisions(std::int64_t event, math::Random& random, Sample& sample) const {
    constexpr int kMostCollisions = 10000;
    Owners owners;
    auto left = static_cast<int>(crossings_ * random.uniform(0.3, 1.7));
    for (int vertex = 1, number = 0; left > 0 && vertex <= kMostCollisions; ++vertex) {
      const Collision collision = collide(beam_, random);
      int n_tracks = 0;
      for (const Particle& particle : collision.particles) {
        std::vector<Pixel> pixels;
        const Transport::Fate fate = left > 0 ? transport_.follow(particle, random, pixels) : Transport::Fate();
        left -= fate.crossings;
        if (pixels.empty()) continue;
        std::set<int> modules;
        ++number;
        for (const Pixel& pixel : pixels) {
          owners.emplace(pixel, number);
          modules.insert(pixel.sensor / lhcb::kSensorsPerModule);
        }
        const bool is_primary = particle.origin == Particle::Origin::collision;
        n_tracks += is_primary && modules.size() >= 3 ? 1 : 0;
        add_particle(event, number, particle, fate.was_absorbed, is_primary ? vertex : 0, sample.particles);
      }
      add_row(sample.vertices, event, vertex, static_cast<float>(collision.x), static_cast<float>(collision.y),
              static_cast<float>(collision.z), 0.0F, n_tracks);
    }
    return owners;
  }

  /// A *long* particle gets through the magnet to the tracker behind it.
  static void add_particle(std::int64_t event, int number, const Particle& own, bool was_absorbed, int vertex,
                           Table& table) {
    constexpr int kPion = 211;
    constexpr double kLeastLongGev = 2;
    const double p = own.pt * math::cosh(own.eta);
    const bool is_long = own.eta > 2 && own.eta < 5 && p > kLeastLongGev && !was_absorbed;
    add_row(table, event, number, kPion, static_cast<float>(p), static_cast<float>(own.pt), static_cast<float>(own.eta),
            static_cast<float>(own.phi), is_long ? 1 : 0, own.origin == Particle::Origin::beauty ? 1 : 0,
            own.origin == Particle::Origin::strange ? 1 : 0, vertex);
  }

  void add_clusters(std::int64_t event, std::vector<Pixel> pixels, const Owners& owners, Sample& sample) const {
    std::set<std::pair<std::size_t, int>> owned;
    const std::vector<PlainCluster> clusters =
        flood_fill(std::move(pixels), [&](const Pixel& pixel, std::size_t cluster) {
          for (auto own = owners.lower_bound({pixel, 0}); own != owners.end() && own->first == pixel; ++own)
            owned.emplace(cluster, own->second);
        });
    auto next = owned.begin();
    for (std::size_t i = 0; i < clusters.size(); ++i) {
      const auto is_owner = [&] { return next != owned.end() && next->first == i; };
      const auto along = [&](int axis) { return static_cast<float>(clusters[i].position(model_, axis)); };
      add_row(sample.clusters, event, clusters[i].sensor / lhcb::kSensorsPerModule, along(0), along(1), along(2),
              clusters[i].lhcb_id(), is_owner() ? (next++)->second : 0);
      for (; is_owner(); ++next) add_row(sample.more_owners, event, static_cast<int>(i), next->second);
    }
  }

  void add_noise(math::Random& random, std::vector<Pixel>& pixels) const {
    if (occupancy_ == 0) return;
    const double mean_gap = occupancy_ < 1 ? -1 / math::log(std::min(1 - occupancy_, 1 - 1e-15)) : 0;
    const auto gap = [&] {
      return mean_gap == 0 ? 0 : static_cast<int>(std::min<double>(mean_gap * random.exponential(), kAllPixels));
    };
    for (int pixel = gap(); pixel < kAllPixels; pixel += 1 + gap())
      pixels.push_back({pixel / kSensorPixels, pixel / lhcb::kRows % lhcb::kColumns, pixel % lhcb::kRows});
  }

  Model model_;
  Transport transport_;
  tracks::Beam beam_;
  double crossings_, occupancy_;
  bool gives_positions_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<CollisionSimulator>(conditions);
}

}  // namespace hitweave::velo
