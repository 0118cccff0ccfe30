#include "detectors/ft/detector.hpp"

#include "compute/bound_slice.hpp"
#include "detectors/ft/evaluate.hpp"
#include "detectors/ft/extrapolate.hpp"
#include "detectors/ft/field.hpp"
#include "detectors/ft/formats/pandaroot_maps.hpp"
#include "detectors/ft/geometry.hpp"
#include "detectors/ft/health.hpp"
#include "detectors/ft/settings.hpp"
#include "detectors/ft/simulate.hpp"
#include "detectors/ft/step.hpp"
#include "detectors/ft/survey.hpp"
#include "detectors/straws/pandaroot.hpp"
#include "detectors/straws/stream.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::ft {
namespace {

OwnFormats own_formats() {
  static constexpr char kPandaRootPrefix[] = "FTS";
  OwnFormats formats = straws::pandaroot_formats<kPandaRootPrefix>();
  formats.read_conditions = read_pandaroot_maps;
  return formats;
}

}  // namespace

const Detector& detector() {
  static const Detector forward_tracker{
      .name = "ft",
      .title = "PANDA Forward Tracker",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = straws::event_columns(),
      .stream = straws::stream_spec(straws::straw_column(ColumnSpec::Need::required, true)),
      .formats = own_formats(),
      .max_event_rows = 1 << 20,
      .result = compute::tables_of(lay_out),
      .set_aside =
          {{"n_unknown_straw", "in a straw that the geometry lacks",
            "Is this the right geometry? --geometry reads another."},
           {"n_bad_value", "with a radius or time that is not a number or out of range",
            "If the radii are in millimetres, name the column radius_mm; if these are times, check drift.curve."},
           {"n_masked", "in a masked straw", ""},
           straws::out_of_order(),
           {"n_repeated", "in a straw that also has a hit of smaller radius, or in a stream one at the same instant",
            ""}},
      .condition = field_condition(),
      .track_health = track_health,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .column_evaluated_in_field = "z_exit_cm",
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
      .field = field_table,
      .extrapolate = extrapolate,
      .survey = survey,
  };
  return forward_tracker;
}

}  // namespace hitweave::ft
