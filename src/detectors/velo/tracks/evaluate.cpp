#include "detectors/velo/tracks/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/stop.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::velo {
namespace {

using quality::Key;
using RowsOfEvents = std::map<std::int64_t, std::vector<std::size_t>>;

RowsOfEvents rows_of_events(const Table& table) {
  RowsOfEvents rows;
  const Column& events = table["event"];
  for (std::size_t row = 0; row < table.rows(); ++row) rows[events.integer(row)].push_back(row);
  return rows;
}

/// The sample's clusters, and the particles that each belongs to.
class Owners {
 public:
  explicit Owners(const Tables& sample) : hits_(owned_hits(sample)), rows_(rows_of_events(hits_)), of_(hits_.rows()) {
    const Column& particles = hits_["particle"];
    for (std::size_t row = 0; row < hits_.rows(); ++row) {
      if (particles.integer(row) > 0) of_[row].push_back(particles.integer(row));
    }
    const Table* more = sample.find("more_owners");
    for (std::size_t row = 0; more != nullptr && row < more->rows(); ++row)
      of_[row_of((*more)["event"].integer(row), (*more)["hit"].integer(row))].push_back(
          (*more)["particle"].integer(row));
  }

  [[nodiscard]] const Table& hits() const { return hits_; }
  [[nodiscard]] const std::vector<std::int64_t>& of(std::size_t row) const { return of_[row]; }

  [[nodiscard]] std::size_t row_of(std::int64_t event, std::int64_t hit) const {
    const auto rows = rows_.find(event);
    if (rows != rows_.end() && hit >= 0 && hit < std::ssize(rows->second)) return rows->second[hit];
    throw InputError(fmt::format("the sample has no hit {} in event {}; is this its result?", hit, event));
  }

 private:
  static const Table& owned_hits(const Tables& sample) {
    for (const char* name : {"hits", "clusters"}) {
      const Table* table = sample.find(name);
      if (table != nullptr && table->find("module") != nullptr && table->find("particle") != nullptr) return *table;
    }
    throw InputError("to judge tracks, the sample's hits or clusters need the columns module and particle");
  }

  const Table& hits_;
  RowsOfEvents rows_;
  std::vector<std::vector<std::int64_t>> of_;
};

/// For each row of `track_hits`, the sample's row. A cluster is known by its id, and may be unknown.
std::vector<std::optional<std::size_t>> sample_rows(const Owners& owners, const Tables& result) {
  const Table* clusters = result.find("clusters");
  const Table* events = result.find("events");
  if (clusters == nullptr && events != nullptr && events->find("n_clusters") != nullptr)
    throw InputError("the result's track_hits name its clusters, which it lacks; add clusters to --tables");
  std::map<Key, std::size_t> by_id;
  RowsOfEvents clusters_of;
  if (clusters != nullptr) {
    const Table& hits = owners.hits();
    if (hits.find("lhcb_id") == nullptr) throw InputError("the sample needs a column lhcb_id to match the clusters");
    for (std::size_t row = 0; row < hits.rows(); ++row)
      by_id[{hits["event"].integer(row), hits["lhcb_id"].integer(row)}] = row;
    clusters_of = rows_of_events(*clusters);
  }
  const Table& used = result["track_hits"];
  std::vector<std::optional<std::size_t>> rows(used.rows());
  for (std::size_t row = 0; row < used.rows(); ++row) {
    stop_if_asked();
    const std::int64_t event = used["event"].integer(row);
    const std::int64_t hit = used["hit"].integer(row);
    if (clusters == nullptr) {
      rows[row] = owners.row_of(event, hit);
      continue;
    }
    if (hit < 0 || hit >= std::ssize(clusters_of[event]))
      throw InputError(fmt::format("track_hits names cluster {} of event {}, which clusters lacks", hit, event));
    const auto known = by_id.find({event, (*clusters)["lhcb_id"].integer(clusters_of[event][hit])});
    if (known != by_id.end()) rows[row] = known->second;
  }
  return rows;
}

struct TrueParticle {
  std::set<std::int64_t> modules;
  int hits = 0, tracks = 0, hits_on_tracks = 0;
};

/// A track matches each particle that owns 70 % of its hits. Returns the share of those that match none.
quality::Share match_tracks(const Owners& owners, const Tables& result, std::map<Key, TrueParticle>& particles) {
  const Table& used = result["track_hits"];
  const std::vector<std::optional<std::size_t>> rows = sample_rows(owners, result);
  std::map<Key, std::vector<std::optional<std::size_t>>> hits_of;
  for (std::size_t row = 0; row < used.rows(); ++row)
    hits_of[{used["event"].integer(row), used["track"].integer(row)}].push_back(rows[row]);
  quality::Share ghosts("ghosts");
  for (const auto& [track, row] : quality::index_rows(result["tracks"], "track")) {
    std::map<std::int64_t, int> owned;
    for (const std::optional<std::size_t>& hit : hits_of[track]) {
      if (!hit) continue;
      for (const std::int64_t particle : owners.of(*hit)) ++owned[particle];
    }
    bool is_ghost = true;
    for (const auto& [particle, count] : owned) {
      if (10 * std::int64_t{count} < 7 * std::ssize(hits_of[track])) continue;
      is_ghost = false;
      ++particles[{track.first, particle}].tracks;
      particles[{track.first, particle}].hits_on_tracks += count;
    }
    ghosts.add(row, is_ghost);
  }
  return ghosts;
}

/// The distance from zero within which 68.3 % lie, so that a bias counts.
std::optional<double> spread_of(std::vector<double> values) {
  for (double& value : values) value = std::abs(value);
  return quality::quantile(std::move(values), 0.6827);
}

}  // namespace

std::vector<Figure> evaluate_tracks(const Tables& sample, const Tables& result) {
  constexpr std::size_t kLeastModules = 3;
  const Owners owners(sample);
  std::map<Key, TrueParticle> particles;
  const Table& hits = owners.hits();
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    for (const std::int64_t owner : owners.of(row)) {
      TrueParticle& particle = particles[{hits["event"].integer(row), owner}];
      particle.modules.insert(hits["module"].integer(row));
      ++particle.hits;
    }
  }
  const quality::Share ghosts = match_tracks(owners, result, particles);

  quality::Share any_eta("efficiency");
  quality::Share forward("efficiency_2_to_5");
  quality::Share long_ones("efficiency_long");
  quality::Share long_electrons("efficiency_electrons");
  double matches = 0;
  double completeness = 0;
  const Table& listed = sample["particles"];
  for (const auto& [key, row] : quality::index_rows(listed, "particle")) {
    const TrueParticle& own = particles[key];
    if (own.modules.size() < kLeastModules) continue;
    const bool is_electron = std::abs(listed["pdg"].number(row)) == 11;
    const bool is_forward = listed["eta"].number(row) > 2 && listed["eta"].number(row) < 5;
    if (is_forward && listed["is_long"].number(row) == 1)
      (is_electron ? long_electrons : long_ones).add(row, own.tracks > 0);
    if (is_electron) continue;
    any_eta.add(row, own.tracks > 0);
    if (is_forward) forward.add(row, own.tracks > 0);
    matches += own.tracks;
    completeness += static_cast<double>(own.hits_on_tracks) / own.hits;
  }
  return {{"particles", any_eta.all(), ""},
          {"tracks", ghosts.all(), ""},
          any_eta.figure(),
          forward.figure(),
          long_ones.figure(),
          long_electrons.figure(),
          ghosts.figure(),
          {"clones", quality::percent(matches - any_eta.count(), matches), "%"},
          {"completeness", quality::percent(completeness, matches), "%"}};
}

std::vector<Figure> evaluate_vertices(const Table& truth, const Table& found) {
  constexpr int kLeastTracks = 4;
  constexpr double kMostPull = 5;
  constexpr double kMostDistanceMm = 2;
  const auto error_in = [&](const char* axis, std::size_t row, std::size_t true_row) {
    return found[axis].number(row) - truth[axis].number(true_row);
  };
  const auto pull_of = [&](std::size_t row, std::size_t true_row) {
    return error_in("z_mm", row, true_row) /
           std::hypot(found["z_error_mm"].number(row), truth["z_error_mm"].number(true_row));
  };
  RowsOfEvents true_rows = rows_of_events(truth);
  std::map<std::size_t, std::size_t> best_for;
  quality::Share false_ones("false_vertices");
  for (std::size_t row = 0; row < found.rows(); ++row) {
    const std::vector<std::size_t>& in_event = true_rows[found["event"].integer(row)];
    const auto distance = [&](std::size_t true_row) { return std::abs(error_in("z_mm", row, true_row)); };
    const auto nearest = std::ranges::min_element(in_event, {}, distance);
    const bool is_true = nearest != in_event.end() && distance(*nearest) < kMostDistanceMm &&
                         std::abs(pull_of(row, *nearest)) < kMostPull;
    false_ones.add(row, !is_true);
    if (!is_true) continue;
    std::size_t& best = best_for.try_emplace(*nearest, row).first->second;
    if (distance(*nearest) < std::abs(error_in("z_mm", best, *nearest))) best = row;
  }

  quality::Share efficiency("vertex_efficiency");
  std::vector<double> x_um;
  std::vector<double> z_um;
  std::vector<double> pulls;
  for (std::size_t row = 0; row < truth.rows(); ++row) {
    if (truth["n_tracks"].integer(row) < kLeastTracks) continue;
    efficiency.add(row, best_for.contains(row));
    if (!best_for.contains(row)) continue;
    x_um.push_back(1e3 * error_in("x_mm", best_for[row], row));
    z_um.push_back(1e3 * error_in("z_mm", best_for[row], row));
    pulls.push_back(pull_of(best_for[row], row));
  }
  return {{"true_vertices", efficiency.all(), ""},
          efficiency.figure(),
          false_ones.figure(),
          {"vertex_x_um", spread_of(x_um), "um"},
          {"vertex_z_um", spread_of(z_um), "um"},
          quality::pull_figure("pull_vertex_z", pulls)};
}

}  // namespace hitweave::velo
