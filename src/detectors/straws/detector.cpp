#include "detectors/straws/detector.hpp"

#include "compute/bound_slice.hpp"
#include "detectors/straws/planes/evaluate.hpp"
#include "detectors/straws/planes/geometry.hpp"
#include "detectors/straws/planes/settings.hpp"
#include "detectors/straws/planes/simulate.hpp"
#include "detectors/straws/planes/step.hpp"
#include "detectors/straws/planes/survey.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::straws {

const Detector& detector() {
  constexpr double kMostNoise = 0.9;
  static const Detector any_planes{
      .name = "straws",
      .title = "Any planes of straws, without a field",
      .settings = planes::reconstruction_settings(),
      .simulation_settings = planes::simulation_settings(),
      .files = planes::file_schemas(),
      .hits = event_columns(),
      .max_event_rows = 1 << 20,
      .result = compute::tables_of(planes::lay_out),
      .set_aside = {{"n_unknown_straw", "in a straw that the geometry lacks", "Is this the right geometry?"},
                    {"n_bad_value", "with a radius or time that is not a number or out of range",
                     "If the radii are in millimetres, name the column radius_mm."},
                    {"n_masked", "in a masked straw", ""},
                    {"n_repeated", "in a straw that also has a hit of smaller radius", ""},
                    {"n_out_of_time",
                     "outside the drift time",
                     "The delay has changed, or drift.offsets is missing; `hitweave calibrate straws` finds it.",
                     {},
                     kMostNoise}},
      .condition = planes::geometry_condition(),
      .track_health = planes::track_health,
      .truth = planes::truth_schemas(),
      .evaluated = planes::evaluated_schemas(),
      .make_step = planes::make_step,
      .make_simulator = planes::make_simulator,
      .geometry = planes::geometry_table,
      .evaluate = planes::evaluate,
      .survey = planes::survey,
  };
  return any_planes;
}

}  // namespace hitweave::straws
