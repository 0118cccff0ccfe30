#include "detectors/velo/simulate.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/velo/lhcb.hpp"
#include "math/random.hpp"

namespace hitweave::velo {
namespace {

using lhcb::kColumns;
using lhcb::kRows;
using lhcb::kSensors;

constexpr int kSensorPixels = kColumns * kRows;
constexpr int kAllPixels = kSensors * kSensorPixels;

class PixelSimulator : public Simulator {
 public:
  explicit PixelSimulator(const Settings& settings)
      : clusters_(settings.number("simulate.clusters")), occupancy_(settings.number("simulate.occupancy")) {}

  [[nodiscard]] std::int64_t events_per_batch() const override {
    constexpr double kPixelsPerPiece = 1e6;
    return static_cast<std::int64_t>(
        std::clamp(kPixelsPerPiece / (2 * clusters_ + occupancy_ * kAllPixels + 1), 1.0, 200.0));
  }

  [[nodiscard]] Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const override {
    Table hits{"hits", {{"event", Type::int64}, {"sensor", Type::int32}, {"col", Type::int32}, {"row", Type::int32}}};
    for (std::int64_t event = first; event < first + count; ++event) {
      math::Random random(seed, event);
      std::vector<int> pixels;
      // Events differ in their number of collisions, so their sizes spread widely.
      const auto clusters = static_cast<int>(clusters_ * random.uniform(0.3, 1.7));
      for (int i = 0; i < clusters; ++i) add_cluster(random, pixels);
      add_noise(random, pixels);
      std::ranges::sort(pixels);
      pixels.erase(std::unique(pixels.begin(), pixels.end()), pixels.end());
      for (const int pixel : pixels) {
        hits.columns[0].push_back(event);
        hits.columns[1].push_back(pixel / kSensorPixels);
        hits.columns[2].push_back(pixel / kRows % kColumns);
        hits.columns[3].push_back(pixel % kRows);
      }
    }
    return {{hits}};
  }

 private:
  /// A short straight step through the sensor; now and then a slow electron's long, curling trail.
  static void add_cluster(math::Random& random, std::vector<int>& pixels) {
    constexpr double kStep = 0.25;
    const int sensor = static_cast<int>(random.uniform(0, kSensors));
    // The corner at the beam is lit most.
    double x = kColumns * random.uniform() * random.uniform();
    double y = kRows * random.uniform() * random.uniform();
    const bool is_trail = random.chance(0.03);
    const double length = random.exponential() * (is_trail ? 9 : 0.75);
    double angle = random.uniform(0, 2 * math::kPi);
    for (int step = 0; step * kStep <= length && x >= 0 && x < kColumns && y >= 0 && y < kRows; ++step) {
      pixels.push_back((sensor * kColumns + static_cast<int>(x)) * kRows + static_cast<int>(y));
      angle += is_trail ? 0.15 * random.normal() : 0;
      x += kStep * math::cos(angle);
      y += kStep * math::sin(angle);
    }
  }

  void add_noise(math::Random& random, std::vector<int>& pixels) const {
    if (occupancy_ == 0) return;
    const double mean_gap = occupancy_ < 1 ? -1 / math::log(std::min(1 - occupancy_, 1 - 1e-15)) : 0;
    const auto gap = [&] {
      return mean_gap == 0 ? 0 : static_cast<int>(std::min<double>(mean_gap * random.exponential(), kAllPixels));
    };
    for (int pixel = gap(); pixel < kAllPixels; pixel += 1 + gap()) pixels.push_back(pixel);
  }

  double clusters_, occupancy_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  return std::make_unique<PixelSimulator>(conditions.settings);
}

}  // namespace hitweave::velo
