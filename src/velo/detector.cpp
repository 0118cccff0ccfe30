#include "velo/detector.hpp"

#include "velo/algorithm.hpp"
#include "velo/evaluate.hpp"
#include "velo/geometry.hpp"
#include "velo/settings.hpp"
#include "velo/simulate.hpp"

namespace hitweave::velo {

const Detector& detector() {
  using Need = ColumnSpec::Need;
  static const Detector vertex_locator{
      .name = "velo",
      .title = "LHCb Vertex Locator",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = {{"sensor", Type::int32, Need::required, {"sensor_id"}, true},
               {"col", Type::int32, Need::required, {"column"}, true},
               {"row", Type::int32, Need::required, {}, true}},
      .reads_lhcb_files = true,
      .runs_on_fpga = true,
      .max_event_rows = 1 << 25,
      .result = result_tables(),
      .set_aside = {{"n_bad_value", "outside the 208 sensors of 768 columns and 256 rows",
                     "Sensors, columns and rows count from 0; are columns and rows swapped?"},
                    {"n_masked", "with masked pixels", ""}},
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .make_algorithm = make_algorithm,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return vertex_locator;
}

}  // namespace hitweave::velo
