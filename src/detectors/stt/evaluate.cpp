#include "detectors/stt/evaluate.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "core/stop.hpp"
#include "detectors/straws/tables.hpp"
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

/// A stream is event 0.
Table with_events(Table table) {
  if (table.find("event") == nullptr) table.columns.emplace_back("event", std::vector<std::int64_t>(table.rows(), 0));
  return table;
}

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
  const auto ratios =
      over_finds("pt_gev", [](double own, double truth) { return own > 0 && truth > 0 ? own / truth : Value(); });
  const auto delays = over_finds("t0_ns", std::minus());
  const Value centre = quality::median(ratios);
  const auto right = static_cast<double>(std::count(agree.begin(), agree.end(), 1.0));
  figures.push_back({"right_charge", percent(right, static_cast<double>(agree.size())), "%"});
  figures.push_back({"pt_bias", centre ? percent(*centre - 1, 1) : std::nullopt, "%"});
  figures.push_back({"pt_resolution", percent(quality::width(ratios).value_or(0), centre.value_or(0)), "%"});
  figures.push_back({"t0_bias_ns", quality::median(delays), "ns"});
  figures.push_back({"t0_resolution_ns", quality::width(delays), "ns"});
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const ColumnSpec event{"event", Type::int64, Need::optional};
  const ColumnSpec particle{"particle", Type::int64};
  Schema particles{event, particle, {"n_straws", Type::int64}};
  for (const char* name : {"charge", "pt_gev", "pz_gev", "t0_ns"})
    particles.push_back({name, Type::float64, Need::optional});
  return {{"hits", {event, straws::straw_column(Need::required, true), particle}}, {"particles", particles}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema tracks{{"event", Type::int64}, {"track", Type::int64}};
  Schema track_hits = tracks;
  for (const char* name : {"charge", "pt_gev", "t0_ns"}) tracks.push_back({name, Type::float64});
  track_hits.push_back({"hit", Type::int64});
  return {{"tracks", tracks}, {"track_hits", track_hits}};
}

std::vector<Figure> evaluate(const Conditions& /*conditions*/, const Tables& sample, const Tables& result) {
  const Table hits = with_events(sample["hits"]);
  const Table particles = with_events(sample["particles"]);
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
  return figures;
}

}  // namespace hitweave::stt
