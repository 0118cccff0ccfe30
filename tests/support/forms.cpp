#include "support/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/keys.hpp"
#include "core/visit.hpp"
#include "detectors/registry.hpp"
#include "detectors/velo/formats/raw_writer.hpp"
#include "detectors/velo/lhcb.hpp"

namespace hitweave::test {
namespace {

using namespace std::string_literals;

std::vector<Form> make_forms() {
  const auto columns = [](const Schema& schema, std::size_t count) {
    Table table;
    for (const ColumnSpec& spec : schema) {
      const bool is_row_name = spec.name == "row" && spec.need == ColumnSpec::Need::optional;
      if (table.columns.size() < count && !is_row_name) table.columns.emplace_back(spec.name, spec.type);
    }
    return table;
  };
  const auto form = [&](const char* name, std::size_t count, Changes small, std::vector<Changes> variants) {
    const Detector& detector = detector_named(name);
    variants.insert(variants.begin(), Changes{});
    return Form{name, &detector, columns(detector.hits, count), std::move(small), std::move(variants)};
  };
  const auto stream = [&](const char* name, const char* of, Changes variant) {
    const Detector& detector = detector_named(of);
    const Changes small{{"simulate.stream", true}, {"simulate.burst_events", 4}, {"stream.bunch_hits", 256}};
    return Form{name, &detector, columns(detector.stream.hits, 2), small, {{}, std::move(variant)}};
  };
  const Form velo = form("velo", 3, {{"simulate.clusters", 60.0}}, {{{"method", "mask"s}}});
  return {
      form("ft", 2, {}, {{{"field.dipole_tm", 0.0}}, {{"find.min_view_hits", 3}, {"select.min_hits", 8}}}),
      form("stt", 2, {}, {{{"field.bz_t", 0.0}}, {{"field.bz_t", -1.0}, {"vertex.sigma_cm", 0.0}}}),
      stream("stream", "stt", {{"stream.window_ns", 0.0}, {"field.bz_t", 0.0}}),
      stream("ft_stream", "ft", {{"stream.window_ns", 0.0}, {"field.dipole_tm", 0.0}}),
      form("panda", 2, {{"simulate.lambdas", 1.0}}, {{{"field.bz_t", 0.0}}, {{"v0.mass_window_gev", 100.0}}}),
      stream("panda_stream", "panda", {{"stream.window_ns", 0.0}, {"t0.drop_lone_tracks", false}}),
      form("straws", 2, {{"simulate.particles", 3}},
           {{{"straw.sigma_cm", 0.1}}, {{"select.min_layers", 5}, {"select.min_layer_share", 0.0}}}),
      velo,
      {"banks", velo.detector, {"", {{lhcb::kRawColumn, Type::uint32}}}, velo.small, velo.variants},
      {"velo_hits",
       velo.detector,
       columns(velo.detector->points.hits, 4),
       {{"simulate.clusters", 150.0}, {"simulate.format", "hits"s}},
       {{}, {{"beam.x_mm", 0.5}, {"beam.sigma_mm", 1.0}}}},
      form("pf", 3, {{"simulate.particles", 20.0}, {"simulate.jets", 1.0}, {"simulate.readout_gev", 0.35}},
           {{{"merge_depths", true}, {"max_iterations", 5}}, {{"sigma_cm", 200.0}, {"limits.fractions_per_hit", 2}}}),
      form("tpc", 5, {{"simulate.scale", 0.15}}, {{{"field.bz_t", 0.0}}, {{"select.min_hits", 8}}}),
  };
}

double total_of(const Column& column) {
  double total = 0;
  for (std::size_t row = 0; row < column.size(); ++row) total += column.number(row);
  return total;
}

std::string fault_in_values(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.size() != table.rows()) return column.name() + " has another length than its table";
    const bool is_size = column.name().starts_with("n_") || column.name().starts_with("sigma_");
    for (std::size_t row = 0; row < column.size(); ++row) {
      const double value = column.number(row);
      const bool is_no_share = column.name() == "fraction" && (value <= 0 || value > 1.001);
      if (!std::isfinite(value) || (is_size && value < 0) || is_no_share || (column.name() == "status" && value > 15))
        return fmt::format("{}.{} is {} in row {}", table.name, column.name(), value, row);
    }
  }
  return "";
}

/// A track names only hits of its event, and none twice.
std::string fault_in_references(const Table& keyed, const std::vector<HitRows>& events) {
  const Column* hits = keyed.find("hit");
  std::set<std::array<std::int64_t, 3>> seen;
  for (std::size_t row = 0; hits != nullptr && row < keyed.rows(); ++row) {
    const std::int64_t event = keyed.columns[0].integer(row);
    const std::int64_t hit = hits->integer(row);
    if (hit < 0 || hit >= std::ssize(events[event])) return fmt::format("event {} has no hit {}", event, hit);
    if (!seen.insert({event, keyed.columns[1].integer(row), hit}).second)
      return fmt::format("row {} of {} repeats an earlier one", row, keyed.name);
  }
  return "";
}

}  // namespace

const std::vector<Form>& all_forms() {
  static const std::vector<Form> forms = make_forms();
  return forms;
}

const Form& form_named(const std::string& name) {
  return all_forms().at(std::ranges::find(all_forms(), name, &Form::name) - all_forms().begin());
}

Conditions Form::conditions(std::size_t variant) const {
  Changes changes = small;
  for (const auto& change : variants[variant % variants.size()]) changes.push_back(change);
  return conditions_of(*detector, changes);
}

std::vector<HitRows> Form::simulate(std::uint64_t seed, int events) const {
  static thread_local std::map<std::string, std::unique_ptr<Simulator>> simulators;
  std::unique_ptr<Simulator>& simulator = simulators[name];
  if (!simulator) simulator = detector->make_simulator(conditions());
  std::vector<HitRows> all;
  for (int event = 0; event < (is_stream() ? 1 : events); ++event) {
    Table hits = simulator->events(seed, event, is_stream() ? events : 1)["hits"];
    const auto encode = (seed + event) % 4 == 3 ? lhcb::encode_retina : lhcb::encode_pixels;
    if (is_raw()) hits = {"", {{lhcb::kRawColumn, encode(hits, 0, hits.rows(), 2 + event % 3)}}};
    HitRows& rows = all.emplace_back(hits.rows());
    for (std::size_t i = 0; i < columns.columns.size(); ++i) {
      const Column& column = hits[columns.columns[i].name()];
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row].at(i) = column.number(row);
    }
  }
  return all;
}

io::EventBatch Form::batch_of(const std::vector<HitRows>& events) const {
  io::EventBatch batch;
  batch.hits = columns;
  for (const HitRows& rows : events) {
    const std::size_t first = batch.hits.rows();
    batch.hits.resize(first + rows.size());
    for (std::size_t i = 0; i < columns.columns.size(); ++i) {
      visit_values(batch.hits.columns[i], [&]<class T>(std::span<T> values) {
        if constexpr (std::is_arithmetic_v<T>) {
          for (std::size_t row = 0; row < rows.size(); ++row) values[first + row] = static_cast<T>(rows[row].at(i));
        }
      });
    }
    batch.numbers.push_back(static_cast<std::int64_t>(batch.events()));
    batch.offsets.push_back(static_cast<std::uint32_t>(batch.hits.rows()));
  }
  if (is_stream()) batch.offsets.clear();
  return batch;
}

std::string Form::fault_in(const Tables& result, const std::vector<HitRows>& events) const {
  const Table& counts = result["events"];
  if (counts.rows() != events.size()) return fmt::format("{} events have {} rows", events.size(), counts.rows());
  Table keys{"", {{"event", Type::int64}}};
  for (std::int64_t event = 0; event < std::ssize(events); ++event) {
    keys.columns[0].push_back(event);
    if (!is_raw() && counts["n_hits"].integer(event) != std::ssize(events[event]))
      return fmt::format("event {} has {} hits, not {}", event, events[event].size(), counts["n_hits"].integer(event));
  }
  for (const ResultSpec& spec : detector->result) {
    if (result.find(spec.columns.name) == nullptr) continue;
    const Table& table = result[spec.columns.name];
    if (std::string fault = fault_in_values(table); !fault.empty()) return fault;
    const Nesting& nesting = spec.nesting;
    if (!nesting.parent.empty() &&
        total_of(result[nesting.parent][nesting.count_column]) != static_cast<double>(table.rows()))
      return fmt::format("{} does not add up to the rows of {}", nesting.count_column, table.name);
  }
  for (const Table& keyed : with_keys(result, detector->result, keys).tables) {
    if (std::string fault = fault_in_references(keyed, events); !fault.empty()) return fault;
  }
  return "";
}

}  // namespace hitweave::test
