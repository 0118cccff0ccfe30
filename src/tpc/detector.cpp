#include "tpc/detector.hpp"

#include "tpc/algorithm.hpp"
#include "tpc/evaluate.hpp"
#include "tpc/fitness.hpp"
#include "tpc/geometry.hpp"
#include "tpc/settings.hpp"
#include "tpc/simulate.hpp"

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
      .reads_alice_files = true,
      .max_event_rows = 1 << 24,
      .result = result_tables(),
      .set_aside = {{"n_unknown_row", "in a sector or row that the geometry lacks",
                     "Sectors count from 0 to 35, and rows from 0 through all chambers."},
                    {"n_bad_value", "off their row or not numbers",
                     "Positions must be in cm and in the sector's frame. Is this the right layout?"},
                    {"n_masked", "in a masked row", ""},
                    {"n_repeated", "that repeat another exactly", ""}},
      .condition = field_condition(),
      .track_health = track_health,
      .learn_from_hits = learn_layout,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .make_algorithm = make_algorithm,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return time_projection_chamber;
}

}  // namespace hitweave::tpc
