#include "cli/commands.hpp"
#include "detectors/registry.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {

int geometry(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Conditions conditions = with_flags(arguments, flow::ConditionLayers(detector)).loaded();
  const Table table = geometry_table(detector, conditions, arguments.per_channel, arguments.field);
  io::Claim claim = claim_of("geometry", arguments, detector, conditions.settings);
  claim.tables = {table.name};
  io::Output output(arguments.output, {.claim = claim, .single_file = true});
  output.append(table);
  output.commit(flow::record_of("geometry", detector, conditions));
  return 0;
}

}  // namespace hitweave::cli
