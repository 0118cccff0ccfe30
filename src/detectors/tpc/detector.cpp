#include "detectors/tpc/detector.hpp"

#include "compute/bound_slice.hpp"
#include "detectors/tpc/alice_dumps.hpp"
#include "detectors/tpc/evaluate.hpp"
#include "detectors/tpc/geometry.hpp"
#include "detectors/tpc/health.hpp"
#include "detectors/tpc/settings.hpp"
#include "detectors/tpc/simulate.hpp"
#include "detectors/tpc/step.hpp"

namespace hitweave::tpc {

const Detector& detector() {
  using Need = ColumnSpec::Need;
  static const Detector time_projection_chamber{
      .name = "tpc",
      .title = "ALICE time projection chamber",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = {{"sector", Type::int32, Need::required, {"slice"}, true},
               {"row", Type::int32, Need::required, {"pad_row", "padrow"}, true},
               {"x_cm", Type::float32, Need::required, {}, true},
               {"y_cm", Type::float32, Need::required, {}, true},
               {"z_cm", Type::float32, Need::required, {}, true}},
      .formats = alice_formats(),
      .max_event_rows = 1 << 24,
      .result = compute::tables_of(lay_out),
      .set_aside = {{"n_unknown_row", "in a sector or row that the geometry lacks",
                     "Sectors count from 0 to 35, and rows from 0 through all chambers."},
                    {"n_bad_value", "off their row or not numbers",
                     "Positions must be in cm and in the sector's frame. Is this the right layout?"},
                    {"n_masked", "in a masked row", ""},
                    {"n_repeated", "that repeat another exactly", ""}},
      .condition = field_condition(),
      .track_health = track_health,
      .learning = {is_layout_open, learn_layout},
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return time_projection_chamber;
}

}  // namespace hitweave::tpc
