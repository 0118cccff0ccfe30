#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/file_job.hpp"

namespace hitweave::cli {

int reco(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Options options = options_from(arguments);
  flow::FileJob job{{arguments.inputs, io::EventRange::from(arguments.event_range), arguments.batch},
                    arguments.output,
                    arguments.gzip,
                    arguments.force,
                    config_to_keep(arguments)};
  const Conditions conditions = conditions_for_run(arguments, detector);
  flow::Pipeline pipeline(detector, conditions, compute::open_devices(options), options);
  catch_interrupts();
  say("using " + flow::describe_devices(pipeline.devices(), pipeline.kernel_threads()));
  say_condition(detector, conditions);

  Progress progress;
  job.inputs.on_notice = say;
  job.on_progress = [&](std::uint64_t count, double share, const char* unit) { progress.update(count, share, unit); };
  const flow::Tally tally = flow::reconstruct_files(job, pipeline);
  progress.clear();
  for (const std::string& line : tally.report(progress.seconds())) say(line);
  const int code = report_health(tally.monitor().health());
  return code == 0 && arguments.strict && tally.flagged() > 0 ? 1 : code;
}

}  // namespace hitweave::cli
