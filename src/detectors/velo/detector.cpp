#include "detectors/velo/detector.hpp"

#include "detectors/velo/evaluate.hpp"
#include "detectors/velo/formats/formats.hpp"
#include "detectors/velo/geometry.hpp"
#include "detectors/velo/health.hpp"
#include "detectors/velo/settings.hpp"
#include "detectors/velo/simulate.hpp"
#include "detectors/velo/step.hpp"
#include "detectors/velo/tracks/step.hpp"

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
      .raw_hits = {{lhcb::kRawColumn, Type::uint32}},
      .points = {{{"module", Type::int32, Need::required, {}, true},
                  {"x_mm", Type::float32, Need::required, {}, true},
                  {"y_mm", Type::float32, Need::required, {}, true},
                  {"z_mm", Type::float32, Need::required, {}, true}},
                 tracks::step_for_table,
                 {"clusters", "positions"}},
      .formats = lhcb::formats(),
      .max_event_rows = 1 << 25,
      .benchmark_rows = {0x1p27, 0x1p17},
      .result = result_tables(),
      .set_aside = {{"n_bad_value", "outside the 208 sensors of 768 columns and 256 rows, or far from their module",
                     "Sensors, columns, rows and the 52 modules count from 0; are columns and rows swapped, or "
                     "positions not in mm?"},
                    {"n_masked", "with masked pixels", ""}},
      .track_health = track_health,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .evaluates_what_is_there = true,
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return vertex_locator;
}

}  // namespace hitweave::velo
