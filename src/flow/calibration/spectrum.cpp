#include "flow/calibration/spectrum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/stop.hpp"
#include "flow/calibration/constants.hpp"
#include "flow/calibration/neighbours.hpp"
#include "quality/statistics.hpp"

namespace hitweave::calibration {
namespace {

using TimesByStraw = std::vector<std::vector<double>>;

/// The spectrum of the hits of tracks, from the first electrons to the last.
struct Spectrum {
  double first_ns, bin_ns;
  std::vector<double> shares;  // they add up to 1
  double window_ns;            // in which there is noise

  [[nodiscard]] double length_ns() const { return bin_ns * static_cast<double>(shares.size()); }
};

/// The run of bins with the largest sum.
std::pair<std::size_t, std::size_t> best_run(const std::vector<double>& values) {
  std::pair<std::size_t, std::size_t> best{0, 0};
  double most = 0;
  double sum = 0;
  for (std::size_t bin = 0, first = 0; bin < values.size(); ++bin) {
    if (sum <= 0) std::tie(first, sum) = std::pair(bin, 0.0);
    sum += values[bin];
    if (sum > most) std::tie(best, most) = std::pair(std::pair(first, bin + 1), sum);
  }
  return best;
}

Spectrum spectrum_of(const TimesByStraw& times, const std::vector<double>& offsets) {
  // The shortest span with a quarter of the hits sets the scale. It is a tenth to a quarter of the drift.
  constexpr int kBinsInScale = 16, kScalesBefore = 8, kScalesAfter = 32;
  constexpr double kEndShare = 0.04;  // of the density there, at which the spectrum has ended
  std::vector<double> all;
  for (std::size_t straw = 0; straw < times.size(); ++straw) {
    for (const double time : times[straw]) all.push_back(time - offsets[straw]);
  }
  std::ranges::sort(all);
  const std::size_t quarter = all.size() / 4;
  std::size_t densest = 0;
  for (std::size_t i = 0; i + quarter < all.size(); ++i)
    densest = all[i + quarter] - all[i] < all[densest + quarter] - all[densest] ? i : densest;
  const double scale = all[densest + quarter] - all[densest];
  constexpr double kLeastScaleNs = 0.5;
  if (scale < kLeastScaleNs) {
    throw InputError(
        fmt::format("a quarter of the drift times lie within {:.2g} ns, which is no drift spectrum. Are they "
                    "radii, or in another unit than ns?",
                    scale));
  }

  const double bin_ns = scale / kBinsInScale;
  const double start = all[densest] - kScalesBefore * scale;
  std::vector<double> counts(std::size_t{kBinsInScale} * (kScalesBefore + kScalesAfter));
  for (const double time : all) {
    const double place = (time - start) / bin_ns;
    if (place >= 0 && place < static_cast<double>(counts.size())) ++counts[static_cast<std::size_t>(place)];
  }
  // Noise is flat, and shows before the first electrons.
  const auto before = [&](int scales) {
    return counts.begin() + std::ptrdiff_t{kBinsInScale} * (kScalesBefore - scales);
  };
  const double noise = std::accumulate(before(3), before(2), 0.0) / kBinsInScale;
  const double floor = kEndShare * std::max(static_cast<double>(quarter) / kBinsInScale - noise, 0.0);
  for (double& count : counts) count -= noise + floor;
  const auto [first, last] = best_run(counts);
  Spectrum spectrum{start + bin_ns * static_cast<double>(first), bin_ns, {}, 0};
  for (std::size_t bin = first; bin < last; ++bin) spectrum.shares.push_back(std::max(counts[bin] + floor, floor));
  const double signal = std::accumulate(spectrum.shares.begin(), spectrum.shares.end(), 0.0);
  constexpr double kLeastSignalShare = 0.1;
  if (signal < kLeastSignalShare * static_cast<double>(all.size()))
    throw InputError("the drift times show no spectrum above their noise. Do they count from each event's trigger?");
  for (double& share : spectrum.shares) share /= signal;
  const std::size_t stray = all.size() / 1000;
  spectrum.window_ns = std::max(all[all.size() - 1 - stray] - all[stray], spectrum.length_ns());
  return spectrum;
}

/// Finds a straw's offset by the likelihood of its times, which are a mixture of the spectrum and of flat noise.
class Matcher {
 public:
  explicit Matcher(const Spectrum& spectrum) : spectrum_(spectrum), reach_(kLengths * std::ssize(spectrum.shares)) {
    for (std::size_t mixture = 0; mixture < kSignalShares.size(); ++mixture) {
      const double odds = kSignalShares.at(mixture) / (1 - kSignalShares.at(mixture));
      for (auto share = spectrum.shares.rbegin(); share != spectrum.shares.rend(); ++share)
        gains_.at(mixture).push_back(std::log1p(odds * *share * spectrum.window_ns / spectrum.bin_ns));
    }
  }

  [[nodiscard]] Estimate offset_of(const std::vector<double>& times, double around) const {
    std::array<std::vector<double>, kSignalShares.size()> logarithms;
    double best = 0;  // that of noise alone
    for (std::size_t mixture = 0; mixture < kSignalShares.size(); ++mixture) {
      logarithms.at(mixture) = likelihoods(times, around, mixture);
      best = std::max(best, std::ranges::max(logarithms.at(mixture)));
    }
    constexpr double kNegligible = -25;
    std::array<double, 3> moments{};
    const double of_noise = std::exp(-best);
    for (std::ptrdiff_t shift = -reach_; shift <= reach_; ++shift) {
      double chance = of_noise;
      for (const std::vector<double>& own : logarithms)
        chance += own[shift + reach_] - best > kNegligible ? std::exp(own[shift + reach_] - best) : 0;
      const double ns = spectrum_.bin_ns * static_cast<double>(shift);
      moments = {moments[0] + chance, moments[1] + chance * ns, moments[2] + chance * ns * ns};
    }
    const double mean = moments[1] / moments[0];
    const double variance = moments[2] / moments[0] - mean * mean + spectrum_.bin_ns * spectrum_.bin_ns / 4;
    constexpr double kVaguest = 0.1;  // of the drift
    return {around + mean, std::sqrt(variance) < kVaguest * spectrum_.length_ns() ? 1 / variance : 0};
  }

 private:
  static constexpr std::array kSignalShares{0.9, 0.4};
  static constexpr int kLengths = 4;  // of the drift, by which an offset may differ from the common one

  /// For each shift, the logarithm of the likelihood over that of noise alone.
  [[nodiscard]] std::vector<double> likelihoods(const std::vector<double>& times, double around,
                                                std::size_t mixture) const {
    const std::vector<double>& gains = gains_.at(mixture);
    std::vector<double> sums(2 * reach_ + 1,
                             static_cast<double>(times.size()) * std::log(1 - kSignalShares.at(mixture)));
    for (const double time : times) {
      const double bin = std::floor((time - around - spectrum_.first_ns) / spectrum_.bin_ns);
      const auto first = static_cast<std::ptrdiff_t>(std::clamp(bin, -1e9, 1e9)) + reach_ + 1 - std::ssize(gains);
      for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(first, 0);
           i < std::min(first + std::ssize(gains), std::ssize(sums)); ++i)
        sums[i] += gains[i - first];
    }
    return sums;
  }

  const Spectrum& spectrum_;
  std::ptrdiff_t reach_;
  std::array<std::vector<double>, kSignalShares.size()> gains_;  // from the last bin to the first
};

math::Curve integrated(const Spectrum& spectrum, double straw_radius) {
  math::Curve curve{{spectrum.first_ns}, {0}};
  for (const double share : spectrum.shares) {
    curve.x.push_back(curve.x.back() + spectrum.bin_ns);
    curve.y.push_back(curve.y.back() + share * straw_radius);
  }
  return curve;
}

}  // namespace

math::Curve from_spectra(const Setup& setup, int kind, std::vector<double>& offsets) {
  constexpr std::size_t kMostHitsOfStraw = 1000;  // so that a hot straw weighs no more than others
  constexpr std::size_t kLeastHits = 1000;
  constexpr float kLongestWindowNs = 1e5F;
  constexpr int kRounds = 3;
  TimesByStraw times(setup.straws.size());
  std::size_t count = 0;
  for (std::size_t row = 0; row < setup.times.size(); ++row) {
    const int straw = setup.straw_of_row[row];
    if (straw < 0 || setup.straws[straw].kind != kind || !(std::abs(setup.times[row]) < kLongestWindowNs) ||
        times[straw].size() == kMostHitsOfStraw)
      continue;
    times[straw].push_back(setup.times[row]);
    ++count;
  }
  if (count < kLeastHits) {
    throw InputError(
        fmt::format("too few tracks: the straws of radius {} cm have {} hits within {} ns of the trigger, and a "
                    "drift spectrum needs {}",
                    setup.radii[kind], count, kLongestWindowNs, kLeastHits));
  }

  std::vector<Estimate> estimates(times.size());
  std::vector<double> spreads;
  for (std::size_t straw = 0; straw < times.size(); ++straw) {
    estimates[straw].value = quality::median(times[straw]).value_or(0);
    for (const double time : times[straw]) spreads.push_back(std::abs(time - estimates[straw].value));
  }
  // A median's error is about twice this spread over the root of the number of times.
  const double spread = std::max(quality::median(spreads).value(), 1.0);
  for (std::size_t straw = 0; straw < times.size(); ++straw)
    estimates[straw].weight = static_cast<double>(times[straw].size()) / (4 * spread * spread);
  shrink_toward_neighbours(setup, kind, estimates, offsets);

  for (int round = 0; round < kRounds; ++round) {
    const Spectrum spectrum = spectrum_of(times, offsets);
    const Matcher matcher(spectrum);
    std::vector<double> in_use;
    for (std::size_t straw = 0; straw < times.size(); ++straw)
      in_use.insert(in_use.end(), times[straw].size(), offsets[straw]);
    const double common = quality::median(in_use).value();
    for (std::size_t straw = 0; straw < times.size(); ++straw) {
      stop_if_asked();
      estimates[straw] = times[straw].empty() ? Estimate() : matcher.offset_of(times[straw], common);
    }
    shrink_toward_neighbours(setup, kind, estimates, offsets);
  }
  return integrated(spectrum_of(times, offsets), setup.radii[kind]);
}

}  // namespace hitweave::calibration
