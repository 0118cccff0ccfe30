#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "detectors/straws/pandaroot.hpp"
#include "io/root_files.hpp"
#include "quality/matching.hpp"

namespace hitweave::straws {
namespace {

using Need = ColumnSpec::Need;
using quality::Key;

/// From the particle's number in the scheme of the Particle Data Group.
int charge_of(std::int64_t pdg) {
  const std::int64_t code = std::abs(pdg);
  const auto thirds = [&](int place) {
    const std::int64_t quark = code / place % 10;
    return quark == 0 ? 0 : quark % 2 == 0 ? 2 : -1;
  };
  std::int64_t charge = (thirds(1000) + thirds(100) + thirds(10)) / 3;
  if (code < 100) charge = code == 11 || code == 13 || code == 15 ? -1 : 0;
  // A meson's heavier quark is an antiquark if it is of the down type.
  if (code >= 100 && code / 1000 % 10 == 0) charge = (thirds(100) - thirds(10)) / (thirds(100) < 0 ? -3 : 3);
  if (code >= 1'000'000'000) charge = code / 10000 % 1000;
  return static_cast<int>(pdg < 0 ? -charge : charge);
}

io::Path sibling(const io::Path& path, const std::string& own, const std::string& other) {
  std::string name = path.filename().string();
  const std::size_t at = name.rfind(own);
  io::Path found = at == std::string::npos ? "" : path.parent_path() / name.replace(at, own.size(), other);
  if (found.empty() || !io::is_root(found))
    throw InputError(fmt::format("the truth needs a {} file too, named like {} and beside it", other, path.string()));
  return found;
}

/// A branch's rows by entry and index.
class Branch {
 public:
  Branch(const io::Path& path, const std::string& name, Schema columns) : origin_(path.string() + ", " + name) {
    columns.insert(columns.begin(), io::event_column());
    table_ = io::read_table(path, name, columns);
    for (std::size_t row = 0; row < table_.rows(); ++row) rows_[table_.columns[0].integer(row)].push_back(row);
  }

  [[nodiscard]] const Table& table() const { return table_; }

  [[nodiscard]] std::size_t row_of(std::int64_t entry, std::int64_t index) const {
    const auto found = rows_.find(entry);
    if (found == rows_.end() || index >= std::ssize(found->second)) mismatch(entry);
    return found->second[index];
  }

  [[noreturn]] void mismatch(std::int64_t entry) const {
    throw InputError(fmt::format("{}: entry {} does not match the hits; is this the same production?", origin_, entry));
  }

 private:
  std::string origin_;
  Table table_;
  std::map<std::int64_t, std::vector<std::size_t>> rows_;
};

struct Trace {
  std::size_t first_point = 0;
  std::int64_t hits = 0;
  std::set<std::int64_t> straws, chambers;
  std::array<std::set<std::int64_t>, 6> layers;  // the Forward Tracker's, axial and stereo for each station
};

Table particles_of(const std::map<Key, Trace>& traces, const Table& points, const Branch& tracks) {
  Table table{"particles", {}};
  for (const char* name : {"event", "particle", "pdg", "charge", "n_hits", "n_straws", "n_chambers", "n_x12", "n_uv12",
                           "n_x34", "n_uv34", "n_x56", "n_uv56"})
    table.columns.emplace_back(name, Type::int64);
  for (const char* name : {"px_gev", "py_gev", "pz_gev", "pt_gev"}) table.columns.emplace_back(name, Type::float64);
  for (const auto& [key, trace] : traces) {
    auto column = table.columns.begin();
    const std::int64_t pdg = tracks.table()["fPdgCode"].integer(tracks.row_of(key.first, key.second - 1));
    for (const std::int64_t value : {key.first, key.second, pdg, std::int64_t{charge_of(pdg)}, trace.hits,
                                     std::ssize(trace.straws), std::ssize(trace.chambers)})
      (column++)->push_back(value);
    for (const auto& layers : trace.layers) (column++)->push_back<std::int64_t>(std::ssize(layers));
    const auto momentum = [&, first = trace.first_point](const char* name) { return points[name].number(first); };
    for (const double value :
         {momentum("fPx"), momentum("fPy"), momentum("fPz"), std::hypot(momentum("fPx"), momentum("fPy"))})
      (column++)->push_back(value);
  }
  return table;
}

}  // namespace

std::optional<Tables> read_pandaroot_truth(const std::string& prefix, const Detector& detector, const io::Path& given,
                                           const io::Path& known_hits) {
  const std::string hit_branch = prefix + "Hit";
  const std::string point_branch = prefix + "Point";
  if (!has_branch(given, point_branch) && !has_branch(given, hit_branch)) return std::nullopt;
  const io::Path sim = io::has_pandaroot_branch(given, point_branch) ? given : sibling(given, "digi", "sim");
  const auto has_hits = [&](const io::Path& path) {
    return io::is_root(path) && io::has_pandaroot_branch(path, hit_branch);
  };
  const io::Path digi = has_hits(given) ? given : has_hits(known_hits) ? known_hits : sibling(given, "sim", "digi");

  Schema columns = detector.hits;
  columns.push_back({"fRefIndex", Type::int64});
  for (const char* name : {"fLayerID", "fChamberID", "fSkewed"}) columns.push_back({name, Type::int64, Need::optional});
  Table hits = Branch(digi, hit_branch, columns).table();
  Schema point_columns{{"fTrackID", Type::int64}, {"fTubeID", Type::int64}};
  for (const char* name : {"fTime", "fPx", "fPy", "fPz"}) point_columns.push_back({name, Type::float64});
  const Branch points(sim, point_branch, point_columns);
  const Column& times = points.table()["fTime"];

  Column particles("particle", Type::int64);
  std::map<Key, Trace> traces;
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    const std::int64_t entry = hits["event"].integer(row);
    const std::int64_t reference = hits["fRefIndex"].integer(row);
    const std::size_t point = reference < 0 ? 0 : points.row_of(entry, reference);
    const std::int64_t particle =
        reference < 0 ? 0 : std::max<std::int64_t>(points.table()["fTrackID"].integer(point) + 1, 0);
    particles.push_back(particle);
    if (particle == 0) continue;
    if (points.table()["fTubeID"].integer(point) != hits["straw"].integer(row)) points.mismatch(entry);
    Trace& trace = traces[{entry, particle}];
    if (trace.hits++ == 0 || times.number(point) < times.number(trace.first_point)) trace.first_point = point;
    trace.straws.insert(hits["straw"].integer(row));
    if (hits.find("fChamberID") == nullptr) continue;
    const std::int64_t layer = hits["fLayerID"].integer(row);
    trace.chambers.insert(hits["fChamberID"].integer(row));
    trace.layers.at(2 * std::clamp<std::int64_t>((layer - 1) / 16, 0, 2) + (hits["fSkewed"].integer(row) != 0 ? 1 : 0))
        .insert(layer);
  }
  hits.name = "hits";
  hits.columns.push_back(particles);
  return Tables{{hits, particles_of(traces, points.table(), Branch(sim, "MCTrack", {{"fPdgCode", Type::int64}}))}};
}

}  // namespace hitweave::straws
