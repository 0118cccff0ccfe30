#include "flow/calibration/calibrate.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/calibration_files.hpp"

namespace hitweave::cli {

int calibrate(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Options options = calibration::options_for(detector, options_from(arguments));
  const Conditions conditions = conditions_for_run(arguments, detector);
  flow::Pipeline pipeline(detector, conditions, compute::open_devices(options), options);
  catch_interrupts();
  std::vector<io::Path> inputs = config_to_keep(arguments);
  inputs.insert(inputs.end(), arguments.inputs.begin(), arguments.inputs.end());
  flow::CalibrationFolder folder(arguments.output, detector, conditions, inputs, arguments.force);
  say("using " + flow::describe_devices(pipeline.devices(), pipeline.kernel_threads()));
  say_condition(detector, conditions);

  flow::FileInputs files{arguments.inputs, io::EventRange::from(arguments.event_range), 0, false};
  files.on_notice = say;
  io::EventBatch hits = flow::read_for_calibration(files, pipeline);
  const Calibration found = calibration::calibrate(pipeline, hits.view(), say);
  folder.write(found, arguments.inputs);
  for (const std::string& line : found.summary) say(line);
  say("reconstruct with --config " + (io::Path(arguments.output) / io::kConditionsName).string());
  return 0;
}

}  // namespace hitweave::cli
