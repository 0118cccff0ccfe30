#include "flow/calibration/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "quality/statistics.hpp"

namespace hitweave::calibration {
namespace {

constexpr int kResidualBins = 100;

double residual_reach(const Setup& setup) { return 0.4 * std::ranges::max(setup.radii); }

std::string describe_straws(const Setup& setup, const Constants& constants, Fault fault, const char* word) {
  constexpr std::size_t kMostListed = 8;
  std::vector<std::string> ids;
  for (const auto& [straw, own] : constants.faults) {
    if (own == fault) ids.push_back(std::to_string(setup.straws[straw].id));
  }
  const std::size_t count = ids.size();
  if (count == 0 || count > kMostListed) return fmt::format("{} {}", count, word);
  return fmt::format("{} {} ({})", count, word, listed(ids));
}

std::string describe_times(const Conditions& found) {
  const auto offsets = found.tables.at("drift.offsets")["offset_ns"].values<double>();
  const std::vector<double> all(offsets.begin(), offsets.end());
  return fmt::format(
      "the common delay is {:.1f} ns, the straws' offsets scatter by {:.1f} ns, and the longest drift takes {:.0f} ns",
      quality::median(all).value(), quality::width(all).value(),
      std::ranges::max(found.tables.at("drift.curve")["time_ns"].values<double>()));
}

std::string describe_moves(const Setup& setup, const Constants& constants) {
  const auto largest = [&](double straws::Move::*part) {
    return std::abs(
        std::ranges::max(constants.moves, {}, [&](const straws::Move& own) { return std::abs(own.*part); }).*part);
  };
  std::string text = fmt::format("layers are shifted by up to {:.0f} um", 1e4 * largest(&straws::Move::shift_cm));
  if (setup.survey.aligns_depth)
    text += fmt::format(" across their wires and {:.0f} um in depth", 1e4 * largest(&straws::Move::depth_cm));
  if (setup.survey.track_parameters > 2)
    text += fmt::format(", and turned by up to {:.2f} mrad", 1e3 * largest(&straws::Move::turn_rad));
  if (largest(&straws::Move::turn_rad) > setup.survey.most_turn_rad)
    text +=
        fmt::format(". Turns of over {} mrad cost this tracker some of its tracks", 1e3 * setup.survey.most_turn_rad);
  return text;
}

std::string describe_modes(const std::vector<std::string>& modes) {
  std::string text = "tracks cannot see these modes, which stay as drawn:";
  for (auto mode = modes.begin(); mode != modes.end(); ++mode) {
    if (std::find(modes.begin(), mode, *mode) != mode) continue;
    const auto count = std::ranges::count(modes, *mode);
    text += fmt::format("{} {}{}", mode == modes.begin() ? "" : ";", *mode,
                        count > 1 ? fmt::format(" ({} modes)", count) : "");
  }
  return text;
}

}  // namespace

Snapshot::Snapshot(const Setup& setup, const Round& round)
    : layers(figures_of_layers(setup, round)),
      residuals(kResidualBins),
      tracks(round.tracks.size()),
      share_on_tracks(round.share_on_tracks()) {
  const double reach = residual_reach(setup);
  for (const Contact& contact : round.contacts) {
    const double place = (contact.residual / reach + 1) * kResidualBins / 2;
    if (contact.row >= 0 && place >= 0 && place < kResidualBins) ++residuals[static_cast<std::size_t>(place)];
  }
}

Tables before_and_after(const Setup& setup, const Snapshot& before, const Snapshot& after) {
  Table layers{"layers", {{"layer", Type::int32}, {"hits_on_tracks", Type::int32}}};
  for (const char* name : {"efficiency", "median_before_cm", "width_before_cm", "median_after_cm", "width_after_cm"})
    layers.columns.emplace_back(name, Type::float64);
  for (std::size_t i = 0; i < after.layers.size(); ++i) {
    const LayerFigures& own = after.layers[i];
    add_rounded_row(layers, {static_cast<double>(setup.survey.layers[i].label), own.on_tracks, own.efficiency(),
                             before.layers[i].median_cm, before.layers[i].width_cm, own.median_cm, own.width_cm});
  }
  Table spectrum{"residual_spectrum",
                 {{"residual_cm", Type::float64}, {"before", Type::int32}, {"after", Type::int32}}};
  for (int bin = 0; bin < kResidualBins; ++bin)
    add_rounded_row(spectrum, {residual_reach(setup) * ((2.0 * bin + 1) / kResidualBins - 1), before.residuals[bin],
                               after.residuals[bin]});
  return {{layers, spectrum}};
}

std::vector<std::string> summary_of(const Setup& setup, const Constants& constants, const Conditions& found,
                                    const Snapshot& after, const std::vector<std::string>& fixed_modes) {
  LayerFigures all;
  std::vector<std::string> unseen;
  for (std::size_t i = 0; i < after.layers.size(); ++i) {
    all.crossed += after.layers[i].crossed;
    all.fired += after.layers[i].fired;
    if (after.layers[i].on_tracks == 0) unseen.push_back(std::to_string(setup.survey.layers[i].label));
  }
  std::vector<std::string> lines{
      fmt::format(
          "{} tracks have {:.0f} % of the hits. The resolution is {} um, and {:.1f} % of the crossed straws fire",
          after.tracks, 100 * after.share_on_tracks,
          listed(constants.responses,
                 [](const Response& own) { return fmt::format("{:.0f}", 1e4 * own.mean_sigma()); }),
          100 * all.efficiency()),
      fmt::format("straws that are now masked: {} and {}", describe_straws(setup, constants, Fault::dead, "dead"),
                  describe_straws(setup, constants, Fault::hot, "hot"))};
  lines.push_back(setup.has_times ? describe_times(found) : "the hits have radii, so no times were calibrated");
  if (setup.is_stream())
    lines.emplace_back(
        "a stream cannot tell a delay of all straws from t0, so the mean drift time stays as it was given");
  if (setup.survey.track_parameters > 0) {
    lines.push_back(describe_moves(setup, constants));
    lines.push_back(describe_modes(fixed_modes));
    if (constants.momenta) {
      lines.push_back(fmt::format("shifts that bend like a track were set by {}, whose q/p was off by {:.2g} per GeV/c",
                                  constants.momenta->source, constants.momenta->excess_qop));
    }
  }
  if (!unseen.empty())
    lines.push_back("no track has a hit in these layers, so their constants are not measured: " + listed(unseen));
  return lines;
}

}  // namespace hitweave::calibration
