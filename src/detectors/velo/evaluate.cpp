#include "detectors/velo/evaluate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/stop.hpp"
#include "detectors/velo/flood_fill.hpp"
#include "detectors/velo/geometry.hpp"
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

double position_of(const Model& model, const PlainCluster& cluster, int axis) {
  const auto size = static_cast<double>(cluster.size);
  const std::int64_t column = cluster.column_sum / cluster.size;
  const double x = model.column_centre[column] +
                   static_cast<double>(cluster.column_sum % cluster.size) / size * model.column_step[column];
  const double y = (static_cast<double>(cluster.row_sum) / size + 0.5) * kRowPitchMm;
  const auto& numbers = model.transform[axis];
  return numbers[0][cluster.sensor] * x + numbers[1][cluster.sensor] * y + numbers[2][cluster.sensor];
}

}  // namespace

std::map<std::string, Schema> truth_schemas() {
  Schema hits{{"event", Type::int64}};
  for (const char* name : {"sensor", "col", "row"})
    hits.push_back({name, Type::int32, ColumnSpec::Need::required, {}, true});
  return {{"hits", hits}};
}

std::map<std::string, Schema> evaluated_schemas() {
  Schema clusters;
  for (const char* name : {"event", "size", "lhcb_id"}) clusters.push_back({name, Type::int64});
  for (const char* name : kAxes) clusters.push_back({name, Type::float64});
  return {{"clusters", clusters}};
}

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result) {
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
          own = std::max(
              own, std::abs(positions.at(axis)->number(entry.second) - position_of(constants.model, cluster, axis)));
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

}  // namespace hitweave::velo
