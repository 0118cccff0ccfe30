#include "detectors/ft/stream/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "physics/units.hpp"

namespace hitweave::ft::stream {
namespace {

/// The drift radius at a time from the start of the curve.
double radius_at(const Model& model, double time) {
  const auto& curve = model.radius_of_time;
  const double place = std::clamp<double>(time * curve.per_unit, 0, kDriftSteps);
  const int step = std::min(static_cast<int>(place), kDriftSteps - 1);
  return curve.value[step] + curve.rise[step] * (place - step);
}

/// The mean and the spread of the drift times at which two hits fit a track, on whichever sides of their wires.
DoubletTimes doublet_times(const Model& model, double longest) {
  constexpr int kTrials = 128;
  constexpr double kSlopeErrorCm = 0.008;  // with that of the table's steps
  constexpr double kLeastLikelihood = 1e-9;
  DoubletTimes times{static_cast<float>(DoubletTimes::kSteps / longest),
                     DoubletTimes::kSteps / (2 * model.straw_radius),
                     static_cast<float>(longest / 255),
                     {}};
  const double variance = 2.0 * model.hit_sigma * model.hit_sigma + kSlopeErrorCm * kSlopeErrorCm;
  const auto likelihood_of = [&](double miss) {
    const double falling = std::max(1 - miss * miss / (9 * variance), 0.0);
    return falling * falling * falling;
  };
  for (int row = 0; row < DoubletTimes::kSteps; ++row) {
    const double later = (row + 0.5) / times.per_ns;
    for (int column = 0; column < DoubletTimes::kSteps; ++column) {
      const double apart = (column + 0.5) / times.per_cm;
      double sum = 0;
      double mean = 0;
      double squares = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        const double early = (longest - later) * (trial + 0.5) / kTrials;
        const double first = radius_at(model, early);
        const double second = radius_at(model, early + later);
        const double weight =
            likelihood_of(second + first - apart) + likelihood_of(second - first - apart) + kLeastLikelihood;
        sum += weight;
        mean += weight * (early + later / 2);
        squares += weight * (early + later / 2) * (early + later / 2);
      }
      mean /= sum;
      const double sigma = std::sqrt(std::max(squares / sum - mean * mean, 0.0));
      const auto in_steps = [&](double ns) {
        return static_cast<std::uint8_t>(std::clamp(std::round(ns / times.ns), 1.0, 255.0));
      };
      times.entries[row][column] = {in_steps(mean), in_steps(sigma)};
    }
  }
  return times;
}

}  // namespace

compute::StreamRules prepare(const Settings& settings, const Constants& constants, const straws::ChannelRange& channels,
                             compute::Uploads& upload, Workspace& work) {
  constexpr double kSlowFlightNs = 40;  // by which a slow particle's last hits are later than its first
  const Model& model = constants.model;
  const double longest =
      std::min<double>(model.radius_of_time.last - model.radius_of_time.first, straws::kLongestDriftNs);
  straws::HitRules rules{.coincidence_ns = longest + kSlowFlightNs,
                         .overlap_hits = settings.integer("limits.max_overlap_hits")};
  // A track reads hits within a drift time of its pivot, and their doublets one more. Each round of claims carries
  // their influence to rivals two drift times off.
  rules.reach_ns = (kPasses * (2 + 3 * 2) + 2) * rules.coincidence_ns;
  for (const int entry : constants.entry_of_id) rules.slot_of_id.push_back(entry < 0 ? entry : entry & 0xFFFF);
  std::vector<std::uint8_t> layers;
  for (int slot = 0; slot < kLayers; ++slot) {
    const double z = model.stations[slot / kStationLayers].z + model.views[slot / kViewLayers].dz[slot % kViewLayers];
    for (int straw = model.first_straw[slot]; straw < model.first_straw[slot + 1]; ++straw) {
      layers.push_back(static_cast<std::uint8_t>(slot));
      rules.delays_ns.push_back(constants.time_offsets[straw] + model.radius_of_time.first +
                                z / physics::kLightCmPerNs);
    }
  }

  // The first pass takes the usual track, from a long seed in FT12. The second starts anywhere.
  const Timing timing{
      doublet_times(model, longest),
      static_cast<float>(longest),
      {{0.3F, 1 << kFt12, {0b1100}}, {2 * model.cuts.max_slope, 1 << kFt12 | 1 << kFt56, {0b1110, 0b1100, 0b1000}}}};
  work.timing = upload(&timing, 1);
  work.layer_of_straw = upload(layers);
  work.collision_gap_ns = static_cast<float>(settings.number("stream.collision_gap_ns"));
  work.n_groups = kLayers * kTimeBins;
  work.rows.witness = straws::Witness::ft;
  return straws::prepare_hits(settings, rules, channels, upload, work);
}

}  // namespace hitweave::ft::stream
