#include "detectors/stt/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/stop.hpp"
#include "detectors/straws/tables.hpp"
#include "math/elementary.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::stt {
namespace {

using quality::Key;
using quality::MatchedTrack;
using quality::percent;
using Need = ColumnSpec::Need;

/// PANDA counts neither particles nor tracks with five hits or fewer.
constexpr std::size_t kFewHits = 5;

/// Rows of a track and of the particle that it found.
struct Find {
  std::size_t track, particle;
};

void add_fit_figures(const Table& tracks, const Table& particles, const std::vector<Find>& finds,
                     std::vector<Figure>& figures) {
  const auto over_finds = [&](const char* column, auto combine) {
    std::vector<double> values;
    if (particles.find(column) == nullptr) return values;
    for (const Find& find : finds) {
      const std::optional<double> value =
          combine(tracks[column].number(find.track), particles[column].number(find.particle));
      if (value) values.push_back(*value);
    }
    return values;
  };
  using Value = std::optional<double>;
  const auto agree =
      over_finds("charge", [](double own, double truth) { return own == 0 ? Value() : Value(own == truth); });
  quality::MomentumErrors momenta;
  for (const Find& find : finds) {
    const double fitted = tracks["pt_gev"].number(find.track);
    const double truth = particles.find("pt_gev") != nullptr ? particles["pt_gev"].number(find.particle) : 0;
    if (fitted > 0 && truth > 0) momenta.add(fitted, truth);
  }
  const auto delays = over_finds("t0_ns", std::minus());
  const auto right = static_cast<double>(std::count(agree.begin(), agree.end(), 1.0));
  figures.push_back({"right_charge", percent(right, static_cast<double>(agree.size())), "%"});
  momenta.report("pt", figures);
  figures.push_back({"t0_bias_ns", quality::median(delays), "ns"});
  figures.push_back({"t0_resolution_ns", quality::width(delays), "ns"});
}

/// Of the tracks with the right charge, as the others were fitted in the wrong direction.
void add_pulls(const Table& tracks, const Table& particles, const std::vector<Find>& finds,
               std::vector<Figure>& figures) {
  constexpr double kTailSigmas = 5;
  const auto has = [](const Table& table, std::initializer_list<const char*> names) {
    return std::ranges::all_of(names, [&](const char* name) { return table.find(name) != nullptr; });
  };
  const bool knows_start = has(particles, {"primary", "px0_gev", "py0_gev", "pz0_gev"});
  std::map<std::string, std::vector<double>> pulls;
  std::vector<double> ratios_at_start;
  for (const Find& find : finds) {
    const auto fitted = [&](const std::string& name) { return tracks[name].number(find.track); };
    const auto truth = [&](const char* name) { return particles[name].number(find.particle); };
    const auto add = [&](const char* name, double miss, const char* sigma) {
      if (has(tracks, {sigma}) && fitted(sigma) > 0 && std::isfinite(miss)) pulls[name].push_back(miss / fitted(sigma));
    };
    if (has(particles, {"charge"}) && fitted("charge") != truth("charge")) continue;
    if (has(particles, {"pt_gev"}) && has(tracks, {"curvature_per_cm"}))
      add("inverse_pt", std::abs(fitted("curvature_per_cm")) * (1 - fitted("pt_gev") / truth("pt_gev")),
          "sigma_curvature_per_cm");
    if (!knows_start || truth("primary") == 0 || !has(tracks, {"phi_rad", "tan_dip", "pt0_gev"})) continue;
    const double pt = std::sqrt(truth("px0_gev") * truth("px0_gev") + truth("py0_gev") * truth("py0_gev"));
    add("phi", std::remainder(fitted("phi_rad") - math::atan2(truth("py0_gev"), truth("px0_gev")), 2 * math::kPi),
        "sigma_phi_rad");
    add("tan_dip", fitted("tan_dip") - truth("pz0_gev") / pt, "sigma_tan_dip");
    if (fitted("pt0_gev") > 0) ratios_at_start.push_back(fitted("pt0_gev") / pt);
  }
  for (const std::string name : {"inverse_pt", "phi", "tan_dip"})
    figures.push_back(quality::pull_figure("pull_" + name, pulls[name]));
  const std::vector<double>& of_pt = pulls["inverse_pt"];
  const auto beyond = std::ranges::count_if(of_pt, [](double pull) { return std::abs(pull) > kTailSigmas; });
  figures.push_back({"pt_tail", percent(static_cast<double>(beyond), static_cast<double>(of_pt.size())), "%"});
  const std::optional<double> centre = quality::median(ratios_at_start);
  figures.push_back({"pt0_bias", centre ? percent(*centre - 1, 1) : std::nullopt, "%"});
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const ColumnSpec event{"event", Type::int64, Need::optional};
  const ColumnSpec particle{"particle", Type::int64};
  Schema particles{event, particle, {"n_straws", Type::int64}};
  for (const char* name : {"charge", "pt_gev", "pz_gev", "t0_ns", "primary", "px0_gev", "py0_gev", "pz0_gev"})
    particles.push_back({name, Type::float64, Need::optional});
  return {{"hits", {event, straws::straw_column(Need::required, true), particle}}, {"particles", particles}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema tracks{{"event", Type::int64}, {"track", Type::int64}};
  Schema track_hits = tracks;
  for (const char* name : {"charge", "pt_gev", "t0_ns"}) tracks.push_back({name, Type::float64});
  for (const char* name : {"pt0_gev", "curvature_per_cm", "phi_rad", "tan_dip", "sigma_curvature_per_cm",
                           "sigma_phi_rad", "sigma_tan_dip"})
    tracks.push_back({name, Type::float64, Need::optional});
  track_hits.push_back({"hit", Type::int64});
  return {{"tracks", tracks}, {"track_hits", track_hits}};
}

std::vector<Figure> evaluate(const Conditions& /*conditions*/, const Tables& sample, const Tables& result) {
  const Table hits = quality::with_events(sample["hits"]);
  const Table particles = quality::with_events(sample["particles"]);
  const std::map<Key, std::size_t> particle_rows = quality::index_rows(particles, "particle");
  const auto straws_of = [&](std::size_t row) { return particles["n_straws"].number(row); };

  quality::Share ghosts("ghosts");
  double completeness = 0;
  std::set<Key> seen;
  std::vector<Find> finds;
  for (const MatchedTrack& track : quality::match_tracks(hits, result["tracks"], result["track_hits"])) {
    stop_if_asked();
    if (track.hits.size() <= kFewHits) continue;
    const bool is_ghost = 10 * track.own <= 7 * track.hits.size();
    ghosts.add(track.row, is_ghost);
    if (is_ghost) continue;
    const auto particle = particle_rows.find(track.owner);
    if (!seen.insert(track.owner).second || particle == particle_rows.end() || straws_of(particle->second) <= kFewHits)
      continue;
    finds.push_back({track.row, particle->second});
    std::set<std::int64_t> own_straws;
    for (const std::size_t hit : track.hits) {
      if (hits["particle"].integer(hit) == track.owner.second) own_straws.insert(hits["straw"].integer(hit));
    }
    completeness += static_cast<double>(own_straws.size()) / straws_of(particle->second);
  }

  quality::Share efficiency("efficiency");
  for (const auto& [key, row] : particle_rows) {
    if (straws_of(row) > kFewHits) efficiency.add(row, seen.contains(key));
  }
  const double tracks = ghosts.all();
  const auto found = static_cast<double>(finds.size());
  std::vector<Figure> figures{
      {"particles", efficiency.all(), ""},
      {"found", found, ""},
      {"tracks", tracks, ""},
      efficiency.figure(),
      {"completeness", percent(completeness, found), "%"},
      ghosts.figure(),
      {"clones", percent(tracks - ghosts.count() - static_cast<double>(seen.size()), tracks), "%"}};
  add_fit_figures(result["tracks"], particles, finds, figures);
  add_pulls(result["tracks"], particles, finds, figures);
  return figures;
}

}  // namespace hitweave::stt
