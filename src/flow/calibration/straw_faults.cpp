#include "flow/calibration/straw_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "quality/statistics.hpp"

namespace hitweave::calibration {
namespace {

struct Counts {
  double fired = 0, on_tracks = 0;
  double stray = 0;  // events in which it fired without a track
  double crossed = 0, silent = 0;
};

class Census {
 public:
  Census(const Setup& setup, const Round& round)
      : setup_(setup), round_(round), counts_(setup.straws.size()), is_stray_(setup.straw_of_row.size(), true) {
    for (const Contact& contact : round.contacts) {
      Counts& own = counts_[contact.straw];
      if (contact.is_on_track) is_stray_[contact.row] = false;
      own.on_tracks += contact.is_on_track ? 1 : 0;
      own.crossed += is_well_inside(setup, contact) ? 1 : 0;
      own.silent += is_well_inside(setup, contact) && contact.row < 0 ? 1 : 0;
    }
    std::vector<int> counted_until(counts_.size(), 0);
    auto next_event = setup.batch.event_offsets.begin();
    for (int row = 0; row < std::ssize(is_stray_); ++row) {
      while (next_event != setup.batch.event_offsets.end() && static_cast<int>(*next_event) <= row) ++next_event;
      const int straw = setup.straw_of_row[row];
      if (straw < 0) continue;
      ++counts_[straw].fired;
      if (!is_stray_[row] || row < counted_until[straw]) continue;
      ++counts_[straw].stray;
      counted_until[straw] = next_event == setup.batch.event_offsets.end() ? 0 : static_cast<int>(*next_event);
    }
  }

  [[nodiscard]] bool is_dead(int straw) const {
    constexpr double kLeastCrossings = 6, kLeastOfNeighbours = 40;
    const Counts& own = counts_[straw];
    if (own.fired == 0 && (own.crossed >= kLeastCrossings || beside(straw, &Counts::fired).first >= kLeastOfNeighbours))
      return true;
    return own.crossed >= 4 * kLeastCrossings && own.silent > 0.9 * own.crossed;
  }

  /// Hits come in bunches, so the margin is far wider than Poisson's.
  [[nodiscard]] bool is_hot(int straw) const {
    const double usual = beside(straw, &Counts::stray).second;
    return counts_[straw].stray > std::max(5 * usual + 10 * std::sqrt(usual) + 20, counts_[straw].on_tracks);
  }

  /// For each straw that is mostly silent when tracks cross it, the straw that fires instead, if there is one.
  [[nodiscard]] std::map<int, int> stand_ins() const {
    constexpr double kLeastSilences = 8;
    std::map<int, std::map<int, double>> beside_silence;
    std::vector<double> beside_any_track(counts_.size());
    for (const FoundTrack& track : round_.tracks) {
      for_strays_of(track, [&](int other) { ++beside_any_track[other]; });
      for (const Contact& contact : round_.of(track)) {
        const Counts& own = counts_[contact.straw];
        if (contact.row < 0 && is_well_inside(setup_, contact) && own.silent >= kLeastSilences &&
            2 * own.silent > own.crossed)
          for_strays_of(track, [&](int other) { ++beside_silence[contact.straw][other]; });
      }
    }
    std::map<int, int> found;
    std::map<int, double> share_of;
    std::map<int, double> best_share;
    for (const auto& [straw, others] : beside_silence) {
      const double silences = counts_[straw].silent;
      double most = 0.6 * silences;
      for (const auto& [other, count] : others) {
        const double by_chance = silences * beside_any_track[other] / static_cast<double>(round_.tracks.size());
        if (other == straw || counts_[other].on_tracks > counts_[other].stray ||
            count - by_chance <= std::max(most, 5 * std::sqrt(by_chance)))
          continue;
        most = count - by_chance;
        found[straw] = other;
      }
      if (!found.contains(straw)) continue;
      share_of[straw] = most / silences;
      best_share[found[straw]] = std::max(best_share[found[straw]], share_of[straw]);
    }
    // A dead straw behind a swapped one seems swapped with the same partner, but less clearly.
    std::erase_if(found, [&](const auto& pair) { return share_of[pair.first] < best_share[pair.second]; });
    return found;
  }

 private:
  template <class Visit>
  void for_strays_of(const FoundTrack& track, Visit visit) const {
    std::vector<int> straws;
    for (int row = track.first_row; row < track.last_row; ++row) {
      if (is_stray_[row] && setup_.straw_of_row[row] >= 0) straws.push_back(setup_.straw_of_row[row]);
    }
    std::ranges::sort(straws);
    std::for_each(straws.begin(), std::unique(straws.begin(), straws.end()), visit);
  }

  /// The lesser and the greater of the medians on either side of a straw in its layer.
  [[nodiscard]] std::pair<double, double> beside(int straw, double Counts::*count) const {
    constexpr int kReach = 7;
    const int layer = setup_.straws[straw].layer;
    std::vector<double> medians;
    for (const int step : {-1, 1}) {
      std::vector<double> values;
      for (int other = straw + step;
           std::ssize(values) < kReach && other >= setup_.first_straw[layer] && other < setup_.first_straw[layer + 1];
           other += step) {
        if (!setup_.straws[other].is_masked) values.push_back(counts_[other].*count);
      }
      if (const std::optional<double> median = quality::median(values)) medians.push_back(*median);
    }
    if (medians.empty()) return {0, HUGE_VAL};
    return std::minmax(medians.front(), medians.back());
  }

  const Setup& setup_;
  const Round& round_;
  std::vector<Counts> counts_;
  std::vector<bool> is_stray_;  // by row
};

std::string describe_swaps(const Setup& setup, const std::map<int, int>& stand_ins) {
  constexpr std::size_t kMostShown = 4;
  std::set<int> layers;
  std::vector<std::string> examples;
  std::size_t index = 0;
  for (const auto& [silent, firing] : stand_ins) {
    layers.insert(setup.survey.layers[setup.straws[silent].layer].label);
    if (index++ * kMostShown >= examples.size() * stand_ins.size())
      examples.push_back(fmt::format("{} fires for {}", setup.straws[firing].id, setup.straws[silent].id));
  }
  return fmt::format(
      "other straws fire when a track crosses {} of those in layer{} {} ({}), so their cables are swapped, or the "
      "drawing has them in the wrong place or order",
      stand_ins.size(), layers.size() > 1 ? "s" : "", listed(layers, [](int own) { return std::to_string(own); }),
      listed(examples));
}

}  // namespace

bool is_well_inside(const Setup& setup, const Contact& contact) {
  constexpr double kShareOfRadius = 0.85;
  return std::abs(contact.distance) < kShareOfRadius * setup.radii[setup.straws[contact.straw].kind];
}

BadStraws find_bad_straws(const Setup& setup, const Round& round) {
  const Census census(setup, round);
  if (const std::map<int, int> stand_ins = census.stand_ins(); !stand_ins.empty())
    return {{}, describe_swaps(setup, stand_ins)};
  std::map<int, Fault> faults;
  for (int straw = 0; straw < std::ssize(setup.straws); ++straw) {
    if (setup.straws[straw].is_masked) continue;
    if (census.is_dead(straw)) faults[straw] = Fault::dead;
    if (census.is_hot(straw)) faults[straw] = Fault::hot;
  }
  return {faults, ""};
}

}  // namespace hitweave::calibration
