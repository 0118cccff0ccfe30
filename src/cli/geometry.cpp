#include "api/detectors.hpp"
#include "cli/commands.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {

int geometry(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Conditions conditions = conditions_from(arguments, detector);
  Table table = detector.geometry(conditions, arguments.per_channel);
  table.name = "geometry";
  io::Output output(arguments.output,
                    {.inputs = files_read(arguments, detector, conditions.settings), .single_file = true});
  output.append(table);
  output.commit(run_record("geometry", detector, conditions.settings, ""));
  return 0;
}

}  // namespace hitweave::cli
