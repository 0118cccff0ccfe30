#include "detectors/panda/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"
#include "detectors/ft/detector.hpp"
#include "detectors/ft/field.hpp"
#include "detectors/straws/magnets.hpp"
#include "detectors/straws/signals.hpp"
#include "detectors/stt/detector.hpp"

namespace hitweave::panda {
namespace {

/// The Forward Tracker's name for `field.bz_t`.
constexpr std::string_view kSolenoidOfFt = "field.solenoid_t";

std::string key_in_chain(std::string_view part, const std::string& key) {
  if (key == kSolenoidOfFt) return "field.bz_t";
  const bool is_shared = key.starts_with("beam.") || key.starts_with("field.") || key.starts_with("stream.") ||
                         key.starts_with("simulate.");
  return is_shared ? key : fmt::format("{}.{}", part, key);
}

void follow_beam(Conditions& conditions) {
  ft::field_condition().derive(conditions);
  if (is_stated(conditions, "field.bz_t")) return;
  if (is_stated(conditions, straws::kBeamMomentum) ||
      !(is_stated(conditions, "field.dipole_tm") || is_stated(conditions, "field.map"))) {
    conditions.settings.set("field.bz_t", straws::solenoid_t_for(conditions.settings.number(straws::kBeamMomentum)));
    return;
  }
  throw InputError(
      "the dipole is stated, but the solenoid is not. Add --set field.bz_t=2, with your field; or state both by "
      "beam.momentum_gev");
}

std::string describe_magnets(const Conditions& conditions) {
  return fmt::format("a solenoid of {} T, and {}", conditions.settings.number("field.bz_t"),
                     ft::field_condition().describe(conditions));
}

}  // namespace

std::vector<Setting> reconstruction_settings() {
  std::vector<Setting> settings{
      straws::beam_momentum_setting({"field.dipole_tm", "field.map", "field.bz_t"}),
      {"t0.candidate_sigma_ns", 0.5, "The error of a time-of-flight candidate.", 0.01, 10},
      {"t0.drop_lone_tracks", true,
       "Whether a short track of a stream is left out if nothing else was seen at its t0."},
      {"v0.max_chi2", 15.0, "Largest chi2 of a two-track vertex, which has one degree of freedom.", 0, 1e6},
      {"v0.solenoid_doubt_gev", 0.0,
       "How far the kick at the solenoid's end may be off. Use 0.01 for PandaRoot's events without their maps.", 0, 1},
      {"v0.mass_window_gev", 0.08,
       "A vertex is kept if one of its masses is this close to the Lambda's or the K-short's.", 0, 100}};
  for (const Detector* part : {&stt::detector(), &ft::detector()}) {
    for (Setting setting : part->settings) {
      setting.key = key_in_chain(part->name, setting.key);
      if (std::ranges::count(settings, setting.key, &Setting::key) == 0) settings.push_back(setting);
    }
  }
  // A bunch has the hits of both trackers, and the Forward Tracker's limit.
  Setting& bunch = *std::ranges::find(settings, "stream.bunch_hits", &Setting::key);
  bunch.value = std::int64_t{2048};
  bunch.highest = Settings(ft::detector().settings).at(bunch.key).highest;
  return settings;
}

std::vector<Setting> simulation_settings() {
  std::vector<Setting> settings = straws::stream_simulation_settings(true);
  settings.insert(
      settings.end(),
      {{"simulate.lambdas", 0.1,
        "Share of the collisions that make a Lambda and an anti-Lambda. The others make pions.", 0, 1},
       {"simulate.particles", std::int64_t{4}, "Charged pions in each of those others.", 0, 1000},
       {"simulate.efficiency", 0.98, "Chance that a crossed straw fires.", 0, 1},
       {"simulate.t0_efficiency", 0.85, "Share of a stream's collisions that have a time-of-flight candidate.", 0, 1},
       {"simulate.t0_false", 0.17, "Chance of a false candidate for each collision.", 0, 1}});
  return settings;
}

std::map<std::string, Schema> file_schemas() {
  std::map<std::string, Schema> files;
  for (const Detector* part : {&ft::detector(), &stt::detector()}) {
    for (const auto& [key, schema] : part->files) files[key_in_chain(part->name, key)] = schema;
  }
  return files;
}

Conditions conditions_of_part(std::string_view part, const Conditions& conditions) {
  const Detector& detector = part == "ft" ? ft::detector() : stt::detector();
  std::vector<Setting> settings = detector.settings;
  settings.insert(settings.end(), detector.simulation_settings.begin(), detector.simulation_settings.end());
  Conditions own;
  for (Setting& setting : settings) {
    const std::string key = key_in_chain(part, setting.key);
    const std::vector<Setting>& all = conditions.settings.all();
    if (const auto given = std::ranges::find(all, key, &Setting::key); given != all.end()) {
      setting.value = given->value;
      setting.is_stated = given->is_stated;
    }
    if (const Table* table = table_in(conditions, key)) own.tables.emplace(setting.key, *table);
  }
  own.settings = Settings(std::move(settings));
  return own;
}

RunCondition field_condition() {
  return {
      .name = "field",
      .sources = {"field.dipole_tm", straws::kBeamMomentum, "field.map"},
      .modifiers = {"field.model"},
      .example =
          "beam.momentum_gev=8.9, with the momentum of your beam; or set field.bz_t, and field.dipole_tm or field.map",
      .derive = follow_beam,
      .describe = describe_magnets,
      .companions = {"field.bz_t", "field.scale"}};
}

}  // namespace hitweave::panda
