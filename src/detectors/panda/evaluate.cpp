#include "detectors/panda/evaluate.hpp"

#include <algorithm>
#include <set>

#include "detectors/panda/formats/parts.hpp"
#include "detectors/panda/settings.hpp"
#include "hitweave/panda.hpp"
#include "physics/units.hpp"
#include "quality/matching.hpp"
#include "quality/statistics.hpp"

namespace hitweave::panda {
namespace {

using Need = ColumnSpec::Need;
using quality::Key;

Schema particle_columns(const Detector& tracker) {
  Schema schema = tracker.truth.at("particles");
  for (const char* name : {"pdg", "mother", "mother_pdg"}) schema.push_back({name, Type::int64, Need::optional});
  return schema;
}

Table renamed(Table table, std::string name) {
  table.name = std::move(name);
  return table;
}

/// In the table of all channels, the other parts' rows are simply never named.
Table hits_of(const Part& part, const Tables& sample) {
  if (const Table* own = sample.find(part.names("hits"))) return renamed(*own, "hits");
  Table hits = sample["hits"];
  std::vector<std::int32_t> straws(hits.rows());
  for (std::size_t row = 0; row < straws.size(); ++row)
    straws[row] = static_cast<std::int32_t>(hits["channel"].integer(row) - part.first_channel);
  hits.columns.emplace_back("straw", straws);
  return hits;
}

struct Decay {
  int pdg = 0;
  std::set<std::int64_t> daughters, forward_daughters;  // that a tracker can find; and that cross all six chambers
};

/// By the mother.
using Decays = std::map<Key, Decay>;

void add_daughters(const Table& particles, Decays& decays) {
  constexpr int kLambda = 3122, kProton = 2212, kPion = 211;
  constexpr int kFewStraws = 5;
  if (std::ranges::any_of(std::array{"pdg", "mother", "mother_pdg"},
                          [&](const char* name) { return particles.find(name) == nullptr; }))
    return;
  const Column* chambers = particles.find("n_chambers");
  for (std::size_t row = 0; row < particles.rows(); ++row) {
    const auto mother = static_cast<int>(particles["mother_pdg"].integer(row));
    const std::int64_t pdg = particles["pdg"].integer(row) * (mother > 0 ? 1 : -1);
    const bool is_findable =
        chambers != nullptr ? chambers->integer(row) == 6 : particles["n_straws"].integer(row) > kFewStraws;
    if (std::abs(mother) != kLambda || (pdg != kProton && pdg != -kPion) || !is_findable) continue;
    Decay& decay = decays[{particles["event"].integer(row), particles["mother"].integer(row)}];
    decay.pdg = mother;
    decay.daughters.insert(particles["particle"].integer(row));
    if (chambers != nullptr) decay.forward_daughters.insert(particles["particle"].integer(row));
  }
}

/// The particle of each track that is over 70 % pure.
using Owners = std::map<Key, std::int64_t>;

Owners owners_of(const Tables& sample, const Tables& result) {
  const Table& tracks = result["tracks"];
  Owners owners;
  for (const quality::MatchedTrack& track :
       quality::match_tracks(quality::with_events(sample["hits"]), tracks, result["track_hits"])) {
    if (10 * track.own > 7 * track.hits.size())
      owners[{track.owner.first, tracks["track"].integer(track.row)}] = track.owner.second;
  }
  return owners;
}

void add_v0_figures(const Table& v0s, const Decays& decays, const std::map<std::string_view, Owners>& owners,
                    std::vector<Figure>& figures) {
  std::map<std::pair<std::int64_t, std::set<std::int64_t>>, std::size_t> row_of_pair;
  for (std::size_t row = 0; row < v0s.rows(); ++row) {
    const std::int64_t event = v0s["event"].integer(row);
    std::set<std::int64_t> particles;
    for (const std::string sign : {"positive_", "negative_"}) {
      const std::string part = v0s[sign + "ft_track"].integer(row) >= 0 ? "ft" : "stt";
      if (!owners.contains(part)) continue;
      const auto owner = owners.at(part).find({event, v0s[sign + part + "_track"].integer(row)});
      if (owner != owners.at(part).end()) particles.insert(owner->second);
    }
    row_of_pair.try_emplace({event, particles}, row);
  }
  for (const std::string name : {"antilambda", "lambda"}) {
    double all = 0;
    std::vector<double> misses;
    std::vector<double> pulls;
    for (const auto& [mother, decay] : decays) {
      if ((decay.pdg > 0) != (name == "lambda") ||
          (decay.pdg > 0 ? decay.daughters : decay.forward_daughters).size() != 2)
        continue;
      ++all;
      const auto found = row_of_pair.find({mother.first, decay.daughters});
      if (found == row_of_pair.end()) continue;
      const double miss = v0s["mass_" + name + "_gev"].number(found->second) - physics::kLambdaMassGev;
      misses.push_back(1e3 * miss);
      pulls.push_back(miss / v0s["sigma_mass_" + name + "_gev"].number(found->second));
    }
    figures.push_back({name + "s", all, ""});
    figures.push_back({name + "_efficiency", quality::percent(static_cast<double>(misses.size()), all), "%"});
    figures.push_back({name + "_bias_mev", quality::median(misses), "MeV"});
    figures.push_back({name + "_width_mev", quality::width(misses), "MeV"});
    figures.push_back(quality::pull_figure("pull_" + name, pulls));
  }
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  std::map<std::string, Schema> schemas{
      {"hits", {{"event", Type::int64, Need::optional}, {"channel", Type::int32}, {"particle", Type::int64}}}};
  for (const Part& part : parts()) schemas[part.names("particles")] = particle_columns(*part.tracker);
  return schemas;
}

std::map<std::string, Schema> evaluated_schemas() {
  std::map<std::string, Schema> schemas;
  for (const Part& part : parts()) {
    for (const auto& [name, schema] : part.tracker->evaluated) schemas[part.names(name)] = schema;
  }
  for (const char* name :
       {"event", "positive_ft_track", "negative_ft_track", "positive_stt_track", "negative_stt_track"})
    schemas["v0s"].push_back({name, Type::int64});
  for (const char* name :
       {"mass_lambda_gev", "mass_antilambda_gev", "sigma_mass_lambda_gev", "sigma_mass_antilambda_gev"})
    schemas["v0s"].push_back({name, Type::float64});
  return schemas;
}

std::optional<Tables> read_truth(const Detector& /*detector*/, const io::Path& path, const io::Path& known_hits) {
  Tables sample;
  for (const Part& part : parts()) {
    const Detector& tracker = *part.tracker;
    std::optional<Tables> own;
    if (std::filesystem::is_directory(path / tracker.name)) {
      own = {{io::read_table(path / tracker.name, "hits", tracker.truth.at("hits")),
              io::read_table(path / tracker.name, "particles", particle_columns(tracker))}};
    } else {
      own = tracker.formats.read_truth(tracker, path, known_hits);
    }
    if (!own) continue;
    for (const Table& table : own->tables) sample.tables.push_back(renamed(table, part.names(table.name)));
  }
  return sample.tables.empty() ? std::nullopt : std::optional(sample);
}

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result) {
  std::vector<Figure> figures;
  Decays decays;
  std::map<std::string_view, Owners> owners;
  for (const Part& part : parts()) {
    const Table* particles = sample.find(part.names("particles"));
    if (particles == nullptr) continue;
    const Tables own_sample{{hits_of(part, sample), quality::with_events(renamed(*particles, "particles"))}};
    const Tables own_result{
        {renamed(result[part.names("tracks")], "tracks"), renamed(result[part.names("track_hits")], "track_hits")}};
    for (Figure figure :
         part.tracker->evaluate(conditions_of_part(part.names.part, conditions), own_sample, own_result)) {
      figure.name = part.names(figure.name);
      figures.push_back(std::move(figure));
    }
    add_daughters(own_sample["particles"], decays);
    owners[part.names.part] = owners_of(own_sample, own_result);
  }
  add_v0_figures(result["v0s"], decays, owners, figures);
  return figures;
}

}  // namespace hitweave::panda
