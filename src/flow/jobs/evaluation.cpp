#include "flow/jobs/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/stop.hpp"
#include "flow/jobs/hit_order.hpp"
#include "flow/jobs/inputs.hpp"

namespace hitweave::flow {
namespace {

using RowsOfEvents = std::map<std::int64_t, std::vector<std::size_t>>;

void number_events_across_runs(Tables& sample, Tables& result) {
  const Table& hits = sample["hits"];
  if (hits.find("run") == nullptr || hits.find("event") == nullptr) return;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> numbers;
  std::set<std::int64_t> distinct;
  const auto number_of = [&](const Table& table, std::size_t row) {
    return numbers.try_emplace({table["run"].integer(row), table["event"].integer(row)}, std::ssize(numbers))
        .first->second;
  };
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    number_of(hits, row);
    distinct.insert(hits["event"].integer(row));
  }
  if (distinct.size() == numbers.size()) return;
  for (Tables* tables : {&sample, &result}) {
    for (Table& table : tables->tables) {
      if (table.find("run") == nullptr)
        throw InputError(
            fmt::format("the sample's runs share event numbers, so the table {} needs a column run too", table.name));
      const auto events = table["event"].values<std::int64_t>();
      for (std::size_t row = 0; row < events.size(); ++row) events[row] = number_of(table, row);
    }
  }
}

/// Of the sample's hits in the result's first events; a stream has none.
std::vector<std::int64_t> digest_of(const Detector& detector, const Table& hits, const Table& events,
                                    RowsOfEvents& rows_of, std::size_t n_events) {
  std::vector<std::size_t> rows = n_events == 0 ? rows_of[0] : std::vector<std::size_t>();
  std::vector<std::uint32_t> offsets(n_events == 0 ? 0 : 1, 0);
  for (std::size_t event = 0; event < std::min(n_events, events.rows()); ++event) {
    const std::vector<std::size_t>& own = rows_of[events["event"].integer(event)];
    rows.insert(rows.end(), own.begin(), own.end());
    offsets.push_back(static_cast<std::uint32_t>(rows.size()));
  }
  Table gathered;
  for (const ColumnSpec& spec : detector.hits_of_tracks()) {
    if (spec.type != Type::int32) continue;
    if (hits.find(spec.name) == nullptr) return {};
    Column& column = gathered.columns.emplace_back(spec.name, spec.type);
    for (const std::size_t row : rows) column.append(hits[spec.name], row, 1);
  }
  HitOrder order;
  order.add(detector, {offsets, std::vector<ColumnView>(gathered.columns.begin(), gathered.columns.end())});
  return order.digest();
}

void require_same_hits(const Detector& detector, const Table& hits, const Table& events,
                       std::span<const std::int64_t> recorded) {
  const Column* numbers = hits.find("event");
  RowsOfEvents rows_of;
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    stop_if_asked();
    rows_of[numbers != nullptr ? numbers->integer(row) : 0].push_back(row);
  }
  for (std::size_t event = 0; numbers != nullptr && event < events.rows(); ++event) {
    const std::int64_t number = events["event"].integer(event);
    if (events["n_hits"].integer(event) == std::ssize(rows_of[number])) continue;
    throw InputError(fmt::format("event {} has {} hits in the result and {} in the sample; is it this sample's result?",
                                 number, events["n_hits"].integer(event), rows_of[number].size()));
  }
  if (recorded.size() != 3) return;
  const std::vector<std::int64_t> own = digest_of(detector, hits, events, rows_of, recorded[0]);
  // A mere change of order leaves the first sum as it is, whereas renumbered channels change both. If a stream is
  // reordered, its first hits are different ones, so both sums change too.
  if (own.empty() || own[2] == recorded[2] || (own[1] != recorded[1] && recorded[0] > 0)) return;
  throw InputError(
      "the sample has its hits in another order than the input of this result, and a result names hits by their place. "
      "Give the truth of the file that was reconstructed, or reconstruct the sample itself");
}

}  // namespace

std::map<std::string, Schema> result_schemas(const Detector& detector, bool has_events) {
  std::map<std::string, Schema> schemas = detector.evaluated;
  if (has_events && detector.track_health != nullptr)
    schemas.try_emplace("events", Schema{{"event", Type::int64}, {"n_hits", Type::int64}});
  return with_run_columns(std::move(schemas));
}

std::vector<Figure> evaluate(const Detector& detector, const Conditions& conditions, Tables& sample, Tables& result,
                             std::span<const std::int64_t> hit_order) {
  // A sample of several detectors may have a table of hits for each instead.
  const bool has_hits = sample.find("hits") != nullptr;
  if (has_hits) number_events_across_runs(sample, result);
  // Tracks that were made of clusters refer to those clusters, and not to the sample's hits.
  const Table* events = result.find("events");
  if (events != nullptr && has_hits && events->find("n_clusters") == nullptr)
    require_same_hits(detector, sample["hits"], *events, hit_order);
  stop_if_asked();
  return detector.evaluate(conditions, sample, result);
}

}  // namespace hitweave::flow
