#include "detectors/ft/evaluate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/stop.hpp"
#include "detectors/ft/extrapolate.hpp"
#include "detectors/ft/geometry.hpp"
#include "detectors/straws/tables.hpp"
#include "physics/plane_columns.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::ft {
namespace {

using quality::Key;
using quality::MatchedTrack;
using quality::percent;

constexpr std::array kStateNames{"x_cm", "y_cm", "tx", "ty"};

bool is_pure(const MatchedTrack& track) {
  constexpr std::size_t kLeastHits = 12;
  return track.hits.size() >= kLeastHits && 5 * track.own >= 4 * track.hits.size();
}

bool crosses_all(const Table& particles, std::size_t row) { return particles["n_chambers"].integer(row) == 6; }

bool leaves_after_ft34(const Table& particles, std::size_t row) {
  const auto layers = [&](const char* view) { return particles[view].integer(row); };
  return !crosses_all(particles, row) && std::min({layers("n_x12"), layers("n_uv12"), layers("n_x34")}) >= 6;
}

std::vector<const char*> extrapolated_columns() {
  using namespace physics::plane_columns;
  std::vector names{"z_cm", "z_exit_cm", "looseness", "double_layers", "n_hits_ft12", "n_hits_ft34", "n_hits_ft56"};
  const auto add = [&](const auto&... more) { (names.insert(names.end(), more.begin(), more.end()), ...); };
  add(kParameterNames, kSigmaNames, kCorrelationNames, kExitNames);
  return names;
}

/// Rows of a track and of the particle that it found.
struct Find {
  std::size_t track, particle, own;
};

void add_fit_figures(const Table& tracks, const Table& particles, const std::vector<Find>& finds,
                     std::vector<Figure>& figures) {
  double right_charge = 0;
  quality::MomentumErrors momenta;
  std::map<std::string, std::vector<double>> pulls;
  for (const Find& find : finds) {
    const auto fitted = [&](const std::string& name) { return tracks[name].number(find.track); };
    const auto truth = [&](const std::string& name) { return particles[name].number(find.particle); };
    const auto add_pull = [&](const std::string& name, double true_value) {
      if (tracks.find("sigma_" + name) == nullptr || !(fitted("sigma_" + name) > 0)) return;
      pulls[name].push_back((fitted(name) - true_value) / fitted("sigma_" + name));
    };
    const double p = std::hypot(truth("px_gev"), truth("py_gev"), truth("pz_gev"));
    right_charge += fitted("charge") == truth("charge") ? 1 : 0;
    if (fitted("p_gev") > 0) momenta.add(fitted("p_gev"), p);
    add_pull("qop_per_gev", truth("charge") / p);
    for (const char* name : kStateNames) {
      if (particles.find(name) != nullptr) add_pull(name, truth(name));
    }
    // Samples without a state at FT1 still have the direction at the first hit.
    if (particles.find("tx") == nullptr) add_pull("tx", truth("px_gev") / truth("pz_gev"));
    if (particles.find("ty") == nullptr) add_pull("ty", truth("py_gev") / truth("pz_gev"));
  }
  figures.push_back({"right_charge", percent(right_charge, static_cast<double>(finds.size())), "%"});
  momenta.report("p", figures);
  for (const std::string name : {"qop_per_gev", "x_cm", "y_cm", "tx", "ty"}) {
    figures.push_back(quality::pull_figure("pull_" + name.substr(0, name.find('_')), pulls[name]));
  }
}

void add_time_figures(const Table& tracks, const Table& particles, const std::vector<Find>& finds,
                      std::vector<Figure>& figures) {
  std::vector<double> delays;
  std::vector<double> pulls;
  if (particles.find("t0_ns") != nullptr && tracks.find("t0_ns") != nullptr) {
    for (const Find& find : finds) {
      delays.push_back(tracks["t0_ns"].number(find.track) - particles["t0_ns"].number(find.particle));
      if (tracks.find("sigma_t0_ns") != nullptr)
        pulls.push_back(delays.back() / tracks["sigma_t0_ns"].number(find.track));
    }
  }
  figures.push_back({"t0_bias_ns", quality::median(delays), "ns"});
  figures.push_back({"t0_resolution_ns", quality::width(delays), "ns"});
  figures.push_back(quality::pull_figure("pull_t0", pulls));
}

/// The found tracks against the true places at the time-of-flight wall, if the sample has those.
void add_wall_figures(const Conditions& conditions, const Table& tracks, const Table& particles,
                      const std::vector<Find>& finds, std::vector<Figure>& figures) {
  std::map<std::string, std::vector<double>> misses;
  std::map<std::string, std::vector<double>> pulls;
  if (particles.find("x774_cm") != nullptr && particles.find("y774_cm") != nullptr &&
      std::ranges::all_of(extrapolated_columns(), [&](const char* name) { return tracks.find(name) != nullptr; })) {
    const Table wall = extrapolate(conditions, tracks, kWallCm);
    for (const Find& find : finds) {
      for (const std::string axis : {"x", "y"}) {
        const double miss = wall[axis + "_cm"].number(find.track) - particles[axis + "774_cm"].number(find.particle);
        if (!std::isfinite(miss)) continue;
        misses[axis].push_back(miss);
        pulls[axis].push_back(miss / wall["sigma_" + axis + "_cm"].number(find.track));
      }
    }
  }
  for (const std::string axis : {"x", "y"}) {
    figures.push_back({axis + "774_resolution_cm", quality::width(misses[axis]), "cm"});
    figures.push_back(quality::pull_figure("pull_" + axis + "774", pulls[axis]));
  }
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const ColumnSpec event{"event", Type::int64, ColumnSpec::Need::optional};
  Schema particles{event, {"t0_ns", Type::float64, ColumnSpec::Need::optional}};
  for (const char* name : {"particle", "charge", "n_hits", "n_chambers", "n_x12", "n_uv12", "n_x34"})
    particles.push_back({name, Type::int64});
  for (const char* name : {"px_gev", "py_gev", "pz_gev"}) particles.push_back({name, Type::float64});
  for (const char* name : kStateNames) particles.push_back({name, Type::float64, ColumnSpec::Need::optional});
  for (const char* name : {"x774_cm", "y774_cm"})
    particles.push_back({name, Type::float64, ColumnSpec::Need::optional, {}, true});
  const ColumnSpec straw = straws::straw_column(ColumnSpec::Need::required, true);
  const ColumnSpec radius{"radius_cm", Type::float32, ColumnSpec::Need::optional, {}, true};
  return {{"hits", {event, straw, radius, {"particle", Type::int64}}}, {"particles", particles}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema tracks{{"event", Type::int64}, {"track", Type::int64}, {"charge", Type::int32}, {"p_gev", Type::float64}};
  for (const char* name : extrapolated_columns()) tracks.push_back({name, Type::float64, ColumnSpec::Need::optional});
  for (const char* name : {"t0_ns", "sigma_t0_ns"}) tracks.push_back({name, Type::float64, ColumnSpec::Need::optional});
  return {{"tracks", tracks}, {"track_hits", {{"event", Type::int64}, {"track", Type::int64}, {"hit", Type::int64}}}};
}

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result) {
  const Geometry geometry = load_geometry(conditions);
  std::map<std::int64_t, int> station_of;
  for (int layer = 0; layer < kLayers; ++layer) {
    for (const Wire& wire : geometry[layer].wires) station_of[wire.id] = layer / kStationLayers;
  }
  const Column& straws = sample["hits"]["straw"];
  const auto in_all_stations = [&](const MatchedTrack& track) {
    std::set<int> stations;
    for (const std::size_t hit : track.hits) {
      if (const auto found = station_of.find(straws.integer(hit)); found != station_of.end())
        stations.insert(found->second);
    }
    return stations.size() == kStations;
  };

  const Table particles = quality::with_events(sample["particles"]);
  const std::map<Key, std::size_t> particle_rows = quality::index_rows(particles, "particle");
  const std::vector<MatchedTrack> tracks =
      quality::match_tracks(quality::with_events(sample["hits"]), result["tracks"], result["track_hits"]);
  std::set<Key> seen;
  std::set<Key> seen_whole;
  std::vector<Find> finds;
  quality::Share ghosts("ghosts");
  for (const MatchedTrack& track : tracks) {
    stop_if_asked();
    ghosts.add(track.row, !is_pure(track));
    if (!is_pure(track)) continue;
    seen.insert(track.owner);
    const auto particle = particle_rows.find(track.owner);
    if (particle == particle_rows.end() || !crosses_all(particles, particle->second) || !in_all_stations(track))
      continue;
    if (seen_whole.insert(track.owner).second) finds.push_back({track.row, particle->second, track.own});
  }

  quality::Share efficiency("efficiency");
  double leaving = 0;
  double leaving_found = 0;
  for (const auto& [key, row] : particle_rows) {
    if (crosses_all(particles, row)) efficiency.add(row, seen_whole.contains(key));
    leaving += leaves_after_ft34(particles, row) ? 1 : 0;
    leaving_found += leaves_after_ft34(particles, row) && seen.contains(key) ? 1 : 0;
  }
  double own_hits = 0;
  double true_hits = 0;
  for (const Find& find : finds) {
    own_hits += static_cast<double>(find.own);
    true_hits += particles["n_hits"].number(find.particle);
  }

  const auto n_tracks = static_cast<double>(tracks.size());
  const auto n_found = static_cast<double>(finds.size());
  std::vector<Figure> figures{
      {"particles", efficiency.all(), ""},
      {"found", n_found, ""},
      {"tracks", n_tracks, ""},
      efficiency.figure(),
      {"short_efficiency", percent(leaving_found, leaving), "%"},
      {"completeness", percent(own_hits, true_hits), "%"},
      ghosts.figure(),
      {"clones", percent(n_tracks - ghosts.count() - static_cast<double>(seen.size()), n_tracks), "%"}};
  add_fit_figures(result["tracks"], particles, finds, figures);
  add_time_figures(result["tracks"], particles, finds, figures);
  add_wall_figures(conditions, result["tracks"], particles, finds, figures);
  return figures;
}

}  // namespace hitweave::ft
