#include "detectors/tpc/health.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/conditions.hpp"
#include "detectors/tpc/geometry.hpp"

namespace hitweave::tpc {
namespace {

std::string describe_solenoid(const Conditions& conditions) {
  return fmt::format("a solenoid of {} T{}", conditions.settings.number("field.bz_t"),
                     conditions.settings.flag("field.uniform") ? ", uniform" : "");
}

}  // namespace

RunCondition field_condition() {
  return {"field",           {"field.bz_t"},
          {"field.uniform"}, "field.bz_t=-0.5, with the sign and size of your run's; the other sign flips every charge",
          nullptr,           describe_solenoid};
}

/// docs/health.md has the shares of sound and unsound samples between which these limits lie.
std::vector<TrackHealth> track_health(const Settings& settings) {
  TrackHealth health{
      0.25, 100, "Likely causes are a wrong field, positions in another unit or frame, and another geometry.", {}};
  if (settings.number("field.bz_t") != 0) {
    health.symptoms.push_back(
        {"straight_tracks", 0.3,
         tracks_where("q_over_pt_per_gev", "cov_qpt_qpt",
                      [](float q_over_pt, float variance) { return q_over_pt * q_over_pt < 5 * 5 * variance; }),
         "are straight within their errors. Was the solenoid off? Then set field.bz_t=0."});
  }
  return {health};
}

bool is_layout_open(const Conditions& conditions) {
  return !is_stated(conditions, "layout") && table_in(conditions, "geometry") == nullptr;
}

std::optional<Settings> learn_layout(std::span<const ColumnView> hits, std::size_t first, std::size_t last,
                                     const Conditions& conditions) {
  constexpr int kFirstTellingRow = 97;
  constexpr double kOffRowCm = 1.1;
  constexpr std::size_t kLooks = 512;
  constexpr std::array kLayouts{"run2", "run3"};
  static const std::array rows_in{built_in_rows(kLayouts[0]), built_in_rows(kLayouts[1])};
  if (table_in(conditions, "geometry") != nullptr) return std::nullopt;

  const auto* rows = static_cast<const std::int32_t*>(hits[1].data);
  const auto* xs = static_cast<const float*>(hits[2].data);
  std::array<int, 2> votes{};
  for (std::size_t hit = first; hit < last; hit += (last - first) / kLooks + 1) {
    for (std::size_t layout = 0; layout < votes.size() && rows[hit] >= kFirstTellingRow; ++layout) {
      const std::vector<PadRow>& own = rows_in.at(layout);
      votes.at(layout) += rows[hit] < std::ssize(own) && std::abs(xs[hit] - own[rows[hit]].x) < kOffRowCm ? 1 : 0;
    }
  }
  const std::size_t winner = votes[1] > votes[0] ? 1 : 0;
  const bool was_stated = is_stated(conditions, "layout");
  const std::string& stated = conditions.settings.text("layout");
  const int needed = was_stated ? 16 : 4;
  if (votes.at(winner) < needed + 9 * votes.at(1 - winner) || (was_stated && stated == kLayouts.at(winner)))
    return std::nullopt;
  if (was_stated) {
    throw InputError(
        fmt::format("by row and x_cm these clusters have the layout {}, but the settings or earlier clusters say {}",
                    kLayouts.at(winner), stated));
  }
  Settings learnt = conditions.settings;
  learnt.set("layout", std::string(kLayouts.at(winner)));
  return learnt;
}

}  // namespace hitweave::tpc
