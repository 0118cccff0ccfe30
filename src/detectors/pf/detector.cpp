#include "detectors/pf/detector.hpp"

#include "compute/bound_slice.hpp"
#include "core/conditions.hpp"
#include "detectors/pf/evaluate.hpp"
#include "detectors/pf/geometry.hpp"
#include "detectors/pf/settings.hpp"
#include "detectors/pf/simulate.hpp"
#include "detectors/pf/step.hpp"

namespace hitweave::pf {

namespace {

std::string describe_thresholds(const Conditions& conditions) {
  const std::string named = "CMS's of " + conditions.settings.text("thresholds");
  const Table* table = table_in(conditions, "threshold_table");
  return table == nullptr ? named : "those in " + table->name + ", and for other cells " + named;
}

}  // namespace

const Detector& detector() {
  using Need = ColumnSpec::Need;
  static const Schema rechits{{"detid", Type::int32, Need::required, {"raw_id"}, true, ColumnSpec::Role::identifier},
                              {"energy_gev", Type::float32, Need::required, {}, true},
                              {"time_ns", Type::float32, Need::optional, {}, true}};
  static const Detector calorimeter{
      .name = "pf",
      .title = "CMS particle-flow clustering of the hadron calorimeter",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = rechits,
      .max_event_rows = 1 << 20,
      .result = compute::tables_of(lay_out),
      .set_aside = {{"n_unknown_cell", "in cells that the geometry lacks",
                     "Only HB and HE are clustered; is this the right geometry?"},
                    {"n_bad_value", "without a usable energy", "Is the energy in GeV?"},
                    {"n_masked", "in masked cells", ""},
                    {"n_repeated", "in a cell with a more energetic one", ""}},
      .condition = {"thresholds",
                    {"thresholds", "threshold_table"},
                    {},
                    "thresholds=2023, or phase0, 2018 or 2022; or set threshold_table",
                    nullptr,
                    describe_thresholds},
      .truth = truth_schemas(rechits),
      .evaluated = evaluated_schemas(),
      .evaluation_repeats_run = true,
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return calorimeter;
}

}  // namespace hitweave::pf
