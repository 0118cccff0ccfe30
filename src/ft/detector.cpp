#include "ft/detector.hpp"

#include "ft/algorithm.hpp"
#include "ft/evaluate.hpp"
#include "ft/fitness.hpp"
#include "ft/geometry.hpp"
#include "ft/settings.hpp"
#include "ft/simulate.hpp"
#include "straws/tables.hpp"

namespace hitweave::ft {

const Detector& detector() {
  static const Detector forward_tracker{
      .name = "ft",
      .title = "PANDA Forward Tracker",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = straws::event_columns(),
      .pandaroot_prefix = "FTS",
      .max_event_rows = 1 << 20,
      .result = result_tables(),
      .set_aside =
          {{"n_unknown_straw", "in a straw that the geometry lacks",
            "Is this the right geometry? --geometry reads another."},
           {"n_bad_value", "with a radius or time that is not a number or out of range",
            "If the radii are in millimetres, name the column radius_mm; if these are times, check drift.curve."},
           {"n_masked", "in a masked straw", ""},
           {"n_repeated", "in a straw that also has a hit of smaller radius", ""}},
      .condition = field_condition(),
      .track_health = track_health,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .make_algorithm = make_algorithm,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
  };
  return forward_tracker;
}

}  // namespace hitweave::ft
