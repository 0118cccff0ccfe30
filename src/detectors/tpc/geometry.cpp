#include "detectors/tpc/geometry.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/conditions.hpp"
#include "core/text.hpp"
#include "math/elementary.hpp"
#include "physics/material.hpp"
#include "physics/units.hpp"

namespace hitweave::tpc {
namespace {

constexpr int kFewestRows = 16;

/// Rows of one pitch, which is also the length of their pads.
struct Region {
  int rows;
  double first_x, pitch;
};

std::vector<PadRow> read_rows(const Table& table) {
  const auto count = static_cast<int>(table.rows());
  if (table.rows() < kFewestRows || table.rows() > kMaxRows)
    throw InputError(fmt::format("{} has {} rows; it needs {} to {}", table.name, table.rows(), kFewestRows, kMaxRows));
  std::vector<PadRow> rows(count);
  for (int index = 0; index < count; ++index) {
    const Row row(table, index);
    PadRow& own = rows[row.integer("row", 0, count - 1)];
    if (own.x != 0) row.fail("this row is listed twice");
    own = {row.number("x_cm"), row.number("half_width_cm"), row.number_or("pad_length_cm", 1)};
    if (own.x < 10 || own.x > 500) row.fail("x_cm must be from 10 to 500; are the lengths in cm?");
    if (own.half_width <= 0 || own.half_width > own.x) row.fail("half_width_cm must be positive and less than x_cm");
    if (own.pad_length <= 0 || own.pad_length > 10) row.fail("pad_length_cm must be positive and at most 10");
  }
  for (int row = 1; row < count; ++row) {
    if (rows[row].x < rows[row - 1].x + 0.1)
      throw InputError(fmt::format("{}: row {} must lie at least 0.1 cm outside row {}", table.name, row, row - 1));
  }
  return rows;
}

double scattering_per_cm() {
  constexpr double kGasCm = 160;
  // Heavier particles and the tails of the angles' distribution, which a pion's Gaussian lacks.
  constexpr double kWiderAngles = 1.3;
  return kWiderAngles * kWiderAngles * physics::scattering_per_x0(kGasCm / kRadiationLength) / kRadiationLength;
}

}  // namespace

std::vector<PadRow> built_in_rows(const std::string& layout) {
  constexpr double kFrame = 1.5;
  if (layout != "run2" && layout != "run3")
    throw InputError(fmt::format("layout must be run2, which Run 1 had too, or run3, not {}", shown(layout)));
  const std::vector<Region> run2{{63, 85.195, 0.75}, {64, 135.18, 1.0}, {32, 199.43, 1.5}};
  const std::vector<Region> run3{{63, 85.225, 0.75}, {34, 135.2, 1.0}, {30, 171.4, 1.2}, {25, 209.65, 1.5}};
  std::vector<PadRow> rows;
  for (const Region& region : layout == "run2" ? run2 : run3) {
    for (int i = 0; i < region.rows; ++i) {
      const double x = region.first_x + i * region.pitch;
      const double half_width = x * math::tan(10 * math::kDegree) - kFrame;
      rows.push_back({std::round(1e3 * x) / 1e3, std::round(1e3 * half_width) / 1e3, region.pitch});
    }
  }
  return rows;
}

std::vector<PadRow> rows_of(const Conditions& conditions) {
  const Table* table = table_in(conditions, "geometry");
  return table != nullptr ? read_rows(*table) : built_in_rows(conditions.settings.text("layout"));
}

std::vector<int> masked_lines(const Conditions& conditions, int n_rows) {
  const Table* table = table_in(conditions, "mask");
  if (table == nullptr) return {};
  std::vector<int> masked(kLinesPerEvent, 0);
  for (std::size_t index = 0; index < table->rows(); ++index) {
    const Row row(*table, index);
    const int sector = row.integer("sector", 0, kSectors - 1);
    const int only = table->find("row") != nullptr ? row.integer("row", -1, n_rows - 1) : -1;
    for (int i = 0; i < n_rows; ++i) masked[sector * kMaxRows + i] |= only < 0 || only == i ? 1 : 0;
  }
  return masked;
}

std::vector<RowSteps> row_steps(const std::vector<int>& masked, int n_rows) {
  std::vector<RowSteps> steps(kLinesPerEvent, {0, 0, 0});
  for (int first = 0; first < kLinesPerEvent; first += kMaxRows) {
    std::vector<int> open;
    for (int line = first; line < first + n_rows; ++line) {
      if (masked.empty() || masked[line] == 0) open.push_back(line);
    }
    for (std::size_t i = 0; i < open.size(); ++i) {
      steps[open[i]].is_odd = static_cast<int>(i % 2);
      if (i < kRowStep) continue;
      steps[open[i]].down = steps[open[i - kRowStep]].up = open[i] - open[i - kRowStep];
    }
  }
  return steps;
}

double axis_of(int sector) { return (10 + 20 * (sector % kSectorsPerSide)) * math::kDegree; }

Model model_of(const Settings& settings) {
  constexpr FieldShape kUniform{1, 0, 0, 0, 0, 0};
  constexpr FieldShape kAlice{0.999286F, -4.54386e-7F, 2.32950e-5F, -2.99912e-7F, -2.03442e-8F, 9.71402e-8F};
  constexpr double kNoField = 1e-4;
  const auto number = [&](const char* key) { return static_cast<float>(settings.number(key)); };
  const auto integer = [&](const char* key) { return static_cast<int>(settings.integer(key)); };
  const double bz = settings.number("field.bz_t");
  Model model{};
  model.bending = std::abs(bz) < kNoField ? 0 : static_cast<float>(-physics::kGevPerTeslaCm * bz);
  model.field = settings.flag("field.uniform") ? kUniform : kAlice;
  model.scattering_per_cm = static_cast<float>(scattering_per_cm());
  model.variance_y = number("clusters.sigma_y_cm") * number("clusters.sigma_y_cm");
  model.variance_z = number("clusters.sigma_z_cm") * number("clusters.sigma_z_cm");
  model.follow_gate = number("follow.max_chi2");
  model.merge_gate = number("merge.max_chi2");
  model.outlier_gate = number("fit.max_hit_chi2");
  model.max_chi2_per_hit = number("select.max_chi2_per_hit");
  model.max_missed_rows = integer("follow.max_missed_rows");
  model.rows_per_turn = integer("follow.rows_per_turn");
  model.min_track_hits = integer("select.min_hits");
  return model;
}

Table geometry_table(const Conditions& conditions, bool /*per_channel*/) {
  Table table{"",
              {{"row", Type::int32},
               {"x_cm", Type::float64},
               {"half_width_cm", Type::float64},
               {"pad_length_cm", Type::float64}}};
  for (const PadRow& row : rows_of(conditions)) {
    table.columns[0].push_back(static_cast<int>(table.rows()));
    table.columns[1].push_back(row.x);
    table.columns[2].push_back(row.half_width);
    table.columns[3].push_back(row.pad_length);
  }
  return table;
}

}  // namespace hitweave::tpc
