#include "detectors/stt/detector.hpp"

#include "compute/bound_slice.hpp"
#include "detectors/straws/pandaroot.hpp"
#include "detectors/straws/stream.hpp"
#include "detectors/straws/tables.hpp"
#include "detectors/stt/evaluate.hpp"
#include "detectors/stt/extrapolate.hpp"
#include "detectors/stt/geometry.hpp"
#include "detectors/stt/health.hpp"
#include "detectors/stt/settings.hpp"
#include "detectors/stt/simulate.hpp"
#include "detectors/stt/step.hpp"
#include "detectors/stt/survey.hpp"

namespace hitweave::stt {

const Detector& detector() {
  static constexpr char kPandaRootPrefix[] = "STT";
  using Need = ColumnSpec::Need;
  static const Detector straw_tube_tracker{
      .name = "stt",
      .title = "PANDA Straw Tube Tracker",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = straws::event_columns(),
      .stream = straws::stream_spec(straws::straw_column(Need::required, true)),
      .formats = straws::pandaroot_formats<kPandaRootPrefix>(),
      .max_event_rows = 1 << 20,
      .result = compute::tables_of(lay_out),
      .set_aside = {{"n_unknown_straw", "in a straw that the geometry lacks",
                     "Is this the right geometry? --geometry reads another."},
                    {"n_masked", "in a masked straw", ""},
                    {"n_bad_value", "with a radius or time that is not a number or out of range",
                     "If the radii are in millimetres, name the column radius_mm. A stream's times must be within "
                     "1e15 ns of 0, unless they are 64-bit integers in ns."},
                    straws::out_of_order(),
                    {"n_repeated", "in a straw that had just fired three times, or at the same instant", ""}},
      .condition = field_condition(),
      .track_health = track_health,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
      .extrapolate = extrapolate,
      .survey = survey,
  };
  return straw_tube_tracker;
}

}  // namespace hitweave::stt
