#include "detectors/straws/planes/evaluate.hpp"

#include <array>
#include <set>

#include "core/stop.hpp"
#include "detectors/straws/tables.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::straws::planes {
namespace {

struct Compared {
  const char *column, *slope;  // the latter carries a place to the truth's z
  const char* figure;
  double factor;
  const char* unit;
};

constexpr std::array kCompared{Compared{"x_cm", "tx", "x_resolution_um", 1e4, "um"},
                               Compared{"y_cm", "ty", "y_resolution_um", 1e4, "um"},
                               Compared{"tx", nullptr, "tx_resolution_mrad", 1e3, "mrad"},
                               Compared{"ty", nullptr, "ty_resolution_mrad", 1e3, "mrad"}};

/// `finds` has the track's row for that of each particle that was found.
void add_fit_figures(const Table& tracks, const Table& particles, const std::map<std::size_t, std::size_t>& finds,
                     std::vector<Figure>& figures) {
  for (const Compared& own : kCompared) {
    const std::string name = own.column;
    const Column* sigmas = tracks.find("sigma_" + name);
    std::vector<double> misses;
    std::vector<double> pulls;
    for (const auto& [particle, track] : finds) {
      const double dz = particles["z_cm"].number(particle) - tracks["z_cm"].number(track);
      const double miss = tracks[name].number(track) - particles[name].number(particle) +
                          (own.slope != nullptr ? dz * tracks[own.slope].number(track) : 0);
      if (sigmas != nullptr && sigmas->number(track) == 0) continue;
      misses.push_back(own.factor * miss);
      if (sigmas != nullptr) pulls.push_back(miss / sigmas->number(track));
    }
    figures.push_back({own.figure, quality::width(misses), own.unit});
    figures.push_back(quality::pull_figure("pull_" + name.substr(0, name.find('_')), pulls));
  }
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const ColumnSpec event{"event", Type::int64};
  const ColumnSpec particle{"particle", Type::int64};
  Schema particles{event, particle, {"findable", Type::int64, ColumnSpec::Need::optional}, {"z_cm", Type::float64}};
  for (const Compared& own : kCompared) particles.push_back({own.column, Type::float64});
  return {{"hits", {event, straw_column(ColumnSpec::Need::required, true), particle}}, {"particles", particles}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema tracks{{"event", Type::int64}, {"track", Type::int64}, {"z_cm", Type::float64}};
  for (const Compared& own : kCompared) {
    tracks.push_back({own.column, Type::float64});
    tracks.push_back({std::string("sigma_") + own.column, Type::float64, ColumnSpec::Need::optional});
  }
  return {{"tracks", tracks}, {"track_hits", {{"event", Type::int64}, {"track", Type::int64}, {"hit", Type::int64}}}};
}

std::vector<Figure> evaluate(const Conditions& /*conditions*/, const Tables& sample, const Tables& result) {
  const Table& particles = sample["particles"];
  const std::map<quality::Key, std::size_t> particle_rows = quality::index_rows(particles, "particle");
  const auto is_findable = [column = particles.find("findable")](std::size_t row) {
    return column == nullptr || column->integer(row) != 0;
  };
  std::set<quality::Key> seen;
  std::map<std::size_t, std::size_t> finds;
  quality::Share ghosts("ghosts");
  for (const quality::MatchedTrack& track :
       quality::match_tracks(sample["hits"], result["tracks"], result["track_hits"])) {
    stop_if_asked();
    const bool is_pure = 5 * track.own >= 4 * track.hits.size();
    ghosts.add(track.row, !is_pure);
    if (!is_pure) continue;
    seen.insert(track.owner);
    const auto particle = particle_rows.find(track.owner);
    if (particle != particle_rows.end() && is_findable(particle->second))
      finds.try_emplace(particle->second, track.row);
  }
  quality::Share efficiency("efficiency");
  for (const auto& [key, row] : particle_rows) {
    if (is_findable(row)) efficiency.add(row, finds.contains(row));
  }
  const double clones = ghosts.all() - ghosts.count() - static_cast<double>(seen.size());
  std::vector<Figure> figures{{"particles", efficiency.all(), ""},
                              {"found", efficiency.count(), ""},
                              {"tracks", ghosts.all(), ""},
                              efficiency.figure(),
                              ghosts.figure(),
                              {"clones", quality::percent(clones, ghosts.all()), "%"}};
  add_fit_figures(result["tracks"], particles, finds, figures);
  return figures;
}

}  // namespace hitweave::straws::planes
