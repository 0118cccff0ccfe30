#include "flow/calibration/constants.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "flow/calibration/spectrum.hpp"

namespace hitweave::calibration {
namespace {

/// The time at a radius, on straight lines beyond the ends.
double time_at(const math::Curve& curve, double radius) {
  const auto next = std::upper_bound(curve.y.begin() + 1, curve.y.end() - 1, radius) - curve.y.begin();
  return std::lerp(curve.x[next - 1], curve.x[next],
                   (radius - curve.y[next - 1]) / (curve.y[next] - curve.y[next - 1]));
}

math::Curve with_even_radii(const math::Curve& curve, double straw_radius) {
  math::Curve even;
  for (int knot = 0; knot < kCurveKnots; ++knot) {
    even.y.push_back(straw_radius * knot / (kCurveKnots - 1));
    even.x.push_back(time_at(curve, even.y.back()));
  }
  return even;
}

/// Makes the curve rise, at each step by at least a fifth of what a straight line would.
math::Curve rising(math::Curve curve) {
  const double least = (curve.y.back() - curve.y.front()) / static_cast<double>(5 * curve.y.size());
  for (std::size_t i = 1; i < curve.y.size(); ++i) curve.y[i] = std::max(curve.y[i], curve.y[i - 1] + std::abs(least));
  return curve;
}

Table table_of(const char* name, std::vector<Column> keys, std::initializer_list<const char*> numbers) {
  Table table{name, std::move(keys)};
  for (const char* column : numbers) table.columns.emplace_back(column, Type::float64);
  return table;
}

/// The curves begin at a time of 0, and the offsets have the whole delay.
std::pair<Table, Table> time_tables(const Setup& setup, const Constants& constants) {
  Table curves = table_of("drift_curve", {}, {"time_ns", "radius_cm", straws::kStrawRadiusColumn});
  std::vector<double> delays;
  for (std::size_t kind = 0; kind < setup.radii.size(); ++kind) {
    const math::Curve curve = with_even_radii(constants.responses[kind].radius_of_time(), setup.radii[kind]);
    // In a stream t0 takes up any common delay, so the mean drift time stays as it was given.
    const std::vector<double>& given = constants.responses[kind].first_curve.x;
    const double wander =
        (std::reduce(curve.x.begin(), curve.x.end()) - std::reduce(given.begin(), given.end())) / kCurveKnots;
    delays.push_back(curve.x.front() - (setup.is_stream() ? wander : 0));
    for (int knot = 0; knot < kCurveKnots; ++knot)
      add_rounded_row(curves, {curve.x[knot] - curve.x.front(), curve.y[knot], setup.radii[kind]});
  }
  Table offsets = table_of("drift_offsets", {{"straw", Type::int32}}, {"offset_ns"});
  for (std::size_t i = 0; i < setup.straws.size(); ++i) {
    const Setup::Straw& straw = setup.straws[i];
    add_rounded_row(offsets, {static_cast<double>(straw.id),
                              std::round(1000 * (constants.offsets[i] + delays[straw.kind])) / 1000});
  }
  return {curves, offsets};
}

Table resolution_table(const Setup& setup, const Constants& constants) {
  Table table = table_of("resolution", {}, {"radius_cm", "sigma_um", straws::kStrawRadiusColumn});
  for (std::size_t kind = 0; kind < setup.radii.size(); ++kind) {
    const math::Curve& sigma = constants.responses[kind].sigma;
    for (int bin = 0; bin < kSigmaBins; ++bin)
      add_rounded_row(table, {sigma.x[bin], std::round(sigma.y[bin] * 1e5) / 10, setup.radii[kind]});
  }
  return table;
}

Table alignment_table(const Setup& setup, const Constants& constants) {
  Table table = table_of("alignment", {{"layer", Type::int32}}, {"shift_cm", "turn_rad", "depth_cm"});
  for (std::size_t i = 0; i < constants.moves.size(); ++i) {
    const straws::Move& first = constants.first_moves[i];
    const straws::Move& more = constants.moves[i];
    add_rounded_row(table, {static_cast<double>(setup.survey.layers[i].label), first.shift_cm + more.shift_cm,
                            first.turn_rad + more.turn_rad, first.depth_cm + more.depth_cm});
  }
  return table;
}

/// A straw that was masked beforehand is neither dead nor hot.
Table mask_table(const Setup& setup, const Constants& constants) {
  Table table{"mask", {{"straw", Type::int32}, {"is_dead", Type::int32}, {"is_hot", Type::int32}}};
  for (int i = 0; i < std::ssize(setup.straws); ++i) {
    const auto found = constants.faults.find(i);
    const auto is = [&](Fault fault) { return found != constants.faults.end() && found->second == fault ? 1.0 : 0.0; };
    if (setup.straws[i].is_masked || found != constants.faults.end())
      add_rounded_row(table, {static_cast<double>(setup.straws[i].id), is(Fault::dead), is(Fault::hot)});
  }
  return table;
}

}  // namespace

math::Curve Response::radius_of_time() const {
  math::Curve curve = first_curve;
  for (std::size_t knot = 0; knot < curve.y.size(); ++knot) curve.y[knot] += change[knot];
  return rising(curve);
}

double Response::mean_sigma() const {
  return std::sqrt(std::inner_product(sigma.y.begin(), sigma.y.end(), sigma.y.begin(), 0.0) / kSigmaBins);
}

double Constants::mean_sigma() const { return std::ranges::max(responses, {}, &Response::mean_sigma).mean_sigma(); }

Constants first_constants(const Setup& setup) {
  Constants constants;
  std::set<int> labels;
  for (const Survey::Layer& layer : setup.survey.layers) labels.insert(layer.label);
  std::map<int, straws::Move> given = straws::load_alignment(setup.given, labels);
  for (const Survey::Layer& layer : setup.survey.layers) constants.first_moves.push_back(given[layer.label]);
  constants.moves.resize(labels.size());
  for (const Setup::Straw& straw : setup.straws) constants.offsets.push_back(straw.given_offset_ns);

  for (int kind = 0; kind < std::ssize(setup.radii); ++kind) {
    const double radius = setup.radii[kind];
    Response& response = constants.responses.emplace_back();
    for (int bin = 0; bin < kSigmaBins; ++bin) {
      response.sigma.x.push_back(radius * (bin + 0.5) / kSigmaBins);
      response.sigma.y.push_back(radius * setup.survey.widest_sigma);
    }
    if (!setup.has_times) continue;
    const math::Curve curve =
        setup.is_stream() ? setup.survey.radius_of_time.value() : from_spectra(setup, kind, constants.offsets);
    response.first_curve = with_even_radii(rising(curve), radius);
    if (!setup.is_stream()) {
      // The ends of a spectrum are smeared, and no residual corrects the curve there.
      std::vector<double>& times = response.first_curve.x;
      times.front() = 2 * times[1] - times[2];
      times.back() = 2 * times[kCurveKnots - 2] - times[kCurveKnots - 3];
    }
    response.change.assign(kCurveKnots, 0);
  }
  return constants;
}

Conditions conditions_with(const Setup& setup, const Constants& constants) {
  Conditions conditions = setup.given;
  const auto set = [&](const std::string& key, Table table) {
    if (setup.radii.size() == 1 && table.columns.back().name() == straws::kStrawRadiusColumn) table.columns.pop_back();
    conditions.settings.set(key, std::string());
    conditions.tables.insert_or_assign(key, std::move(table));
  };
  if (setup.has_times) {
    auto [curves, offsets] = time_tables(setup, constants);
    set("drift.curve", std::move(curves));
    set("drift.offsets", std::move(offsets));
  }
  if (setup.survey.track_parameters > 0) set("alignment", alignment_table(setup, constants));
  if (setup.detector.files.contains("straw.resolution")) set("straw.resolution", resolution_table(setup, constants));
  set("mask", mask_table(setup, constants));
  setup.survey.allow_for(conditions.settings, constants.mean_sigma());
  return conditions;
}

void add_rounded_row(Table& table, std::initializer_list<double> values) {
  auto column = table.columns.begin();
  for (const double value : values) {
    if (column->type() == Type::int32) {
      column->push_back(static_cast<int>(value));
    } else {
      column->push_back(std::round(value * 1e6) / 1e6 + 0.0);
    }
    ++column;
  }
}

}  // namespace hitweave::calibration
