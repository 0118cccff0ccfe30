#include "detectors/velo/evaluate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/stop.hpp"
#include "detectors/velo/flood_fill.hpp"
#include "detectors/velo/geometry.hpp"
#include "detectors/velo/tracks/evaluate.hpp"
#include "quality/statistics.hpp"

namespace hitweave::velo {
namespace {

constexpr std::array kAxes{"x_mm", "y_mm", "z_mm"};

/// The usable pixels of each event, from a table of pixels or of raw words.
std::map<std::int64_t, std::vector<Pixel>> pixels_by_event(const Table& hits, const Constants& constants) {
  std::map<std::int64_t, std::vector<Pixel>> events;
  const Column& numbers = hits["event"];
  if (const Column* raw = hits.find(lhcb::kRawColumn)) {
    for (std::size_t first = 0, last = 0; first < hits.rows(); first = last) {
      while (last < hits.rows() && numbers.integer(last) == numbers.integer(first)) ++last;
      events[numbers.integer(first)] = pixels_of(raw->values<std::uint32_t>().subspan(first, last - first));
    }
  } else {
    const auto sensors = hits["sensor"].values<int>();
    const auto columns = hits["col"].values<int>();
    const auto rows = hits["row"].values<int>();
    for (std::size_t i = 0; i < hits.rows(); ++i)
      events[numbers.integer(i)].push_back({sensors[i], columns[i], rows[i]});
  }
  const auto is_masked = [&](const Pixel& own) {
    if (own.sensor < 0 || own.sensor >= kSensors || own.column < 0 || own.column >= lhcb::kColumns || own.row < 0 ||
        own.row >= lhcb::kRows)
      return false;
    const int page = constants.model.mask_page[own.sensor];
    return page >= 0 && (constants.masks[page * kSuperPixels + own.column / 2 * lhcb::kSuperRows + own.row / 4] >>
                             (own.column % 2 * 4 + own.row % 4) &
                         1) != 0;
  };
  for (auto& [number, pixels] : events) std::erase_if(pixels, is_masked);
  return events;
}

std::vector<Figure> evaluate_clusters(const Conditions& conditions, const Tables& sample, const Tables& result) {
  const Constants constants = build_model(conditions);
  const Table& found = result["clusters"];
  using Key = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
  std::multimap<Key, std::size_t> unmatched;
  const std::array keys{&found["event"], &found["lhcb_id"], &found["size"]};
  for (std::size_t row = 0; row < found.rows(); ++row)
    unmatched.emplace(Key{keys[0]->integer(row), keys[1]->integer(row), keys[2]->integer(row)}, row);

  const std::array positions{&found[kAxes[0]], &found[kAxes[1]], &found[kAxes[2]]};
  double clusters = 0;
  double missing = 0;
  double worst = 0;
  for (auto& [event, pixels] : pixels_by_event(sample["hits"], constants)) {
    stop_if_asked();
    for (const PlainCluster& cluster : flood_fill(std::move(pixels))) {
      ++clusters;
      const auto distance = [&](const auto& entry) {
        double own = 0;
        for (int axis = 0; axis < 3; ++axis)
          own = std::max(own,
                         std::abs(positions.at(axis)->number(entry.second) - cluster.position(constants.model, axis)));
        return own;
      };
      const auto [first, last] = unmatched.equal_range({event, cluster.lhcb_id(), cluster.size});
      const auto match = std::ranges::min_element(first, last, {}, distance);
      missing += match == last ? 1 : 0;
      if (match == last) continue;
      worst = std::max(worst, distance(*match));
      unmatched.erase(match);
    }
  }
  const auto extra = static_cast<double>(unmatched.size());
  return {{"clusters", clusters, ""},
          {"missing", missing, ""},
          {"extra", extra, ""},
          {"missing_share", quality::percent(missing, clusters), "%"},
          {"extra_share", quality::percent(extra, clusters), "%"},
          {"worst_position_um", 1e3 * worst, "um"}};
}

Schema numbers(std::initializer_list<const char*> whole, std::initializer_list<const char*> real = {}) {
  Schema schema{{"event", Type::int64}};
  for (const char* name : whole) schema.push_back({name, Type::int64});
  for (const char* name : real) schema.push_back({name, Type::float64, ColumnSpec::Need::required, {}, true});
  return schema;
}

Schema with_optional(Schema schema, Type type, std::initializer_list<const char*> names) {
  for (const char* name : names) schema.push_back({name, type, ColumnSpec::Need::optional, {}, type != Type::int64});
  return schema;
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  const Schema owned =
      with_optional(with_optional(numbers({}), Type::int32, {"module"}), Type::int64, {"lhcb_id", "particle"});
  return {{"hits", with_optional(owned, Type::int32, {"sensor", "col", "row"})},
          {"clusters", owned},
          {"more_owners", numbers({"hit", "particle"})},
          {"particles", numbers({"particle"}, {"pdg", "p_gev", "eta", "is_long"})},
          {"vertices", numbers({"n_tracks"}, {"x_mm", "y_mm", "z_mm", "z_error_mm"})}};
}

std::map<std::string, Schema> evaluated_schemas() {
  return {{"events", with_optional(numbers({"n_hits"}), Type::int64, {"n_clusters"})},
          {"clusters", numbers({"size", "lhcb_id"}, {"x_mm", "y_mm", "z_mm"})},
          {"tracks", numbers({"track"})},
          {"track_hits", numbers({"track", "hit"})},
          {"vertices", numbers({}, {"x_mm", "y_mm", "z_mm", "z_error_mm"})}};
}

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result) {
  const auto both_have = [&](const char* of_sample, const char* of_result) {
    return sample.find(of_sample) != nullptr && result.find(of_result) != nullptr;
  };
  const auto has_pixels = [](const Table& hits) {
    return hits.find(lhcb::kRawColumn) != nullptr ||
           (hits.find("sensor") != nullptr && hits.find("col") != nullptr && hits.find("row") != nullptr);
  };
  // Retina clusters have no size, and their banks no pixels to compare them with.
  const auto has_sizes = [](const Table& found) { return found.rows() == 0 || found["size"].integer(0) > 0; };
  std::vector<Figure> figures;
  const auto add = [&](const std::vector<Figure>& more) { figures.insert(figures.end(), more.begin(), more.end()); };
  if (both_have("hits", "clusters") && has_pixels(sample["hits"]) && has_sizes(result["clusters"]))
    add(evaluate_clusters(conditions, sample, result));
  if (both_have("particles", "track_hits") && result.find("tracks") != nullptr) add(evaluate_tracks(sample, result));
  if (both_have("vertices", "vertices")) add(evaluate_vertices(sample["vertices"], result["vertices"]));
  if (!figures.empty()) return figures;
  throw InputError(
      "the result and the sample have nothing to compare. Clusters need the sample's pixels or super-pixels, tracks "
      "and "
      "track_hits need its particles, and vertices need its vertices");
}

}  // namespace hitweave::velo
