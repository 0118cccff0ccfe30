#include "straws/sample.hpp"

#include <algorithm>
#include <cmath>

#include "core/keys.hpp"
#include "detectors/registry.hpp"
#include "io/compact_stream.hpp"

namespace hitweave::test {
namespace {

constexpr double kTickNs = 0.0625;

}  // namespace

StreamSample::StreamSample(const std::string& detector, int collisions, const Changes& changes)
    : detector_(detector_named(detector)),
      changes_(with({{"simulate.stream", true}}, changes)),
      truth_(detector_.make_simulator(conditions_of(detector_, changes_))->events(3, 0, collisions)) {
  const Table& hits = truth_["hits"];
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    signals_.push_back(
        {static_cast<int>(hits.columns[0].integer(row)), std::round(hits["time_ns"].number(row) / kTickNs) * kTickNs});
  }
}

Reconstructor StreamSample::reconstructor(const Changes& changes, const Options& options) const {
  return {detector_.name, conditions_of(detector_, with(changes_, changes)), options};
}

Tables StreamSample::run(Reconstructor& reconstructor, const Signals& signals, const std::vector<std::size_t>& pieces,
                         bool is_compact) const {
  Tables result;
  for (std::size_t next = 0, turn = 0; next < signals.size(); ++turn) {
    Table piece{"hits", {{detector_.stream.hits.front().name, Type::int32}, {"time_ns", Type::float64}}};
    for (; next < signals.size() && piece.rows() < pieces[turn % pieces.size()]; ++next) {
      piece.columns[0].push_back(signals[next].channel);
      piece.columns[1].push_back(signals[next].time_ns);
    }
    if (is_compact) piece = io::compacted(piece, kTickNs, reconstructor.input_memory());
    append_rows(result, reconstructor.push(std::vector<ColumnView>(piece.columns.begin(), piece.columns.end())));
  }
  append_rows(result, reconstructor.finish());
  sum_into_one_row(result.tables.front());
  return result;
}

Tables StreamSample::run(const Signals& signals, const Changes& changes, const Options& options) const {
  Reconstructor own = reconstructor(changes, options);
  return run(own, signals, {signals.size()});
}

std::map<std::string, double> StreamSample::quality(const Changes& changes) const {
  const Table keys{"", {{"event", std::vector<std::int64_t>{0}}}};
  return by_name(detector_.evaluate(conditions_of(detector_, changes_), truth_,
                                    with_keys(run(signals_, changes), detector_.result, keys)));
}

Tables found_in(Tables result) {
  std::erase_if(result.tables,
                [](const Table& table) { return table.name == "events" || table.name.ends_with("hits"); });
  return result;
}

}  // namespace hitweave::test
