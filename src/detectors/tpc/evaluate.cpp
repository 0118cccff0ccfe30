#include "detectors/tpc/evaluate.hpp"

#include <cmath>

#include "core/stop.hpp"
#include "detectors/tpc/columns.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::tpc {
namespace {

using quality::Key;
using quality::MatchedTrack;
using quality::percent;
using Need = ColumnSpec::Need;

constexpr double kFindableHits = 70;
constexpr double kFindableEta = 0.9;
constexpr double kMinPt = 0.1;

std::string true_name(int parameter) { return std::string("true_") + kParameterNames.at(parameter); }

/// A merged cluster counts for both of its particles.
class Labels {
 public:
  explicit Labels(const Table& hits) : first_(&hits["particle"]), second_(hits.find("second_particle")) {}

  [[nodiscard]] std::int64_t first(std::size_t hit) const { return first_->integer(hit); }
  [[nodiscard]] std::int64_t second(std::size_t hit) const { return second_ != nullptr ? second_->integer(hit) : 0; }

  /// The particle with most of these hits, and how many it has.
  [[nodiscard]] std::pair<std::int64_t, std::size_t> owner(const std::vector<std::size_t>& hits) const {
    std::map<std::int64_t, std::size_t> counts;
    for (const std::size_t hit : hits) ++counts[first(hit)], ++counts[second(hit)];
    std::pair<std::int64_t, std::size_t> best{0, 0};
    for (const auto& entry : counts) {
      if (entry.first > 0 && entry.second > best.second) best = entry;
    }
    return best;
  }

 private:
  const Column* first_;
  const Column* second_;
};

struct Tally {
  double hits = 0;  // shared ones count half
  int pure = 0, impure = 0;
  const MatchedTrack* longest = nullptr;
};

/// Pulls and the resolution, where a track begins with a hit whose truth is its particle's.
void add_fit_figures(const Table& hits, const Table& tracks, const std::vector<const MatchedTrack*>& finds,
                     std::vector<Figure>& figures) {
  constexpr std::array kNames{"y", "z", "sin_phi", "tan_lambda", "q_over_pt"};
  for (int i = 0; i < kParameters; ++i) {
    if (hits.find(true_name(i)) == nullptr) return;
  }
  std::array<std::vector<double>, kParameters> pulls;
  quality::MomentumErrors momenta;
  for (const MatchedTrack* track : finds) {
    const auto own = [&](const char* column) { return tracks[column].number(track->row); };
    const auto truth = [&](int parameter) { return hits[true_name(parameter)].number(track->hits.front()); };
    const double cos_phi = std::sqrt(std::max(1 - own("sin_phi") * own("sin_phi"), 0.01));
    const double path = (hits["x_cm"].number(track->hits.front()) - own("x_cm")) / cos_phi;
    const std::array<double, kParameters> shifts{path * own("sin_phi"), path * own("tan_lambda"), 0, 0, 0};
    for (int i = 0; i < kParameters; ++i) {
      const double miss = own(kParameterNames.at(i)) + shifts.at(i) - truth(i);
      if (own(variance_name(i)) > 0) pulls.at(i).push_back(miss / std::sqrt(own(variance_name(i))));
    }
    // A track of the wrong charge counts as a negative momentum.
    const double q_over_pt = truth(kParameters - 1);
    if (own("pt_gev") > 0)
      momenta.add(own("charge") * std::copysign(own("pt_gev"), q_over_pt), 1 / std::abs(q_over_pt));
  }
  momenta.report("pt", figures);
  for (int i = 0; i < kParameters; ++i)
    figures.push_back(quality::pull_figure(std::string("pull_") + kNames.at(i), pulls.at(i)));
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const ColumnSpec event{"event", Type::int64};
  const ColumnSpec particle{"particle", Type::int64};
  Schema hits{event, particle, {"second_particle", Type::int64, Need::optional}, {"x_cm", Type::float32}};
  for (const char* name : {"sector", "row"}) hits.push_back({name, Type::int32, Need::optional, {}, true});
  for (int i = 0; i < kParameters; ++i) hits.push_back({true_name(i), Type::float32, Need::optional});
  return {
      {"hits", hits},
      {"particles", {event, particle, {"primary", Type::int32}, {"pt_gev", Type::float64}, {"eta", Type::float64}}}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema tracks{{"event", Type::int64}, {"track", Type::int64}};
  Schema track_hits = tracks;
  for (const char* name : {"charge", "pt_gev", "x_cm"}) tracks.push_back({name, Type::float64});
  for (int i = 0; i < kParameters; ++i)
    tracks.insert(tracks.end(), {{kParameterNames.at(i), Type::float64}, {variance_name(i), Type::float64}});
  track_hits.push_back({"hit", Type::int64});
  return {{"tracks", tracks}, {"track_hits", track_hits}};
}

std::vector<Figure> evaluate(const Conditions& /*conditions*/, const Tables& sample, const Tables& result) {
  const Table& hits = sample["hits"];
  const Table& particles = sample["particles"];
  const Labels labels(hits);
  std::map<Key, Tally> tallies;
  const Column& events = hits["event"];
  for (std::size_t hit = 0; hit < hits.rows(); ++hit) {
    stop_if_asked();
    const bool is_shared = labels.second(hit) > 0;
    tallies[{events.integer(hit), labels.first(hit)}].hits += is_shared ? 0.5 : 1;
    if (is_shared) tallies[{events.integer(hit), labels.second(hit)}].hits += 0.5;
  }

  const std::vector<MatchedTrack> tracks = quality::match_tracks(hits, result["tracks"], result["track_hits"]);
  quality::Share ghosts("ghosts");
  for (const MatchedTrack& track : tracks) {
    const auto [owner, own] = labels.owner(track.hits);
    Tally& tally = tallies[{track.owner.first, owner}];
    const bool is_pure = own > 0 && 10 * own >= 9 * track.hits.size();
    ++(is_pure ? tally.pure : tally.impure);
    ghosts.add(track.row, !is_pure);
    if (is_pure && (tally.longest == nullptr || track.hits.size() > tally.longest->hits.size())) tally.longest = &track;
  }

  quality::Share primaries("efficiency");
  quality::Share secondaries("secondary_efficiency");
  double fakes = 0;
  double clones = 0;
  std::vector<const MatchedTrack*> finds;
  for (const auto& [key, row] : quality::index_rows(particles, "particle")) {
    const Tally& tally = tallies[key];
    if (tally.hits < kFindableHits || !(std::abs(particles["eta"].number(row)) < kFindableEta) ||
        !(particles["pt_gev"].number(row) > kMinPt))
      continue;
    const bool is_primary = particles["primary"].integer(row) != 0;
    (is_primary ? primaries : secondaries).add(row, tally.longest != nullptr);
    if (!is_primary) continue;
    fakes += tally.impure;
    if (tally.longest == nullptr) continue;
    clones += tally.pure - 1;
    if (labels.first(tally.longest->hits.front()) == key.second) finds.push_back(tally.longest);
  }
  std::vector<Figure> figures{{"particles", primaries.all(), ""},
                              {"found", primaries.count(), ""},
                              {"tracks", ghosts.all(), ""},
                              primaries.figure(),
                              {"fakes", percent(fakes, primaries.all()), "%"},
                              {"clones", percent(clones, primaries.all()), "%"},
                              secondaries.figure(),
                              ghosts.figure()};
  add_fit_figures(hits, result["tracks"], finds, figures);
  return figures;
}

}  // namespace hitweave::tpc
