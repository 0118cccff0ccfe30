#include <malloc.h>

#include "api/detectors.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "flow/file_job.hpp"

namespace hitweave::cli {

int reco(const Arguments& arguments) {
#if defined(M_MMAP_THRESHOLD)
  // Left to itself glibc moves the batches' columns onto its heap, which then fragments and grows with the file.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  const Detector& detector = detector_named(arguments.detector);
  const Options options = options_from(arguments);
  flow::FileJob job{arguments.inputs, arguments.output,       io::EventRange::from(arguments.event_range),
                    arguments.batch,  arguments.memory_bytes, arguments.gzip,
                    arguments.force};
  job.also_read = config_to_keep(arguments);
  const Conditions conditions = conditions_for_run(arguments, detector);
  Runner runner(detector, conditions, compute::open_device(options), options);
  catch_interrupts();
  say("using " + describe(runner.device().info(), runner.executor().threads()));
  say_condition(detector, conditions);

  Progress progress;
  job.on_notice = say;
  job.on_progress = [&](std::uint64_t count, double share, const char* unit) { progress.update(count, share, unit); };
  const flow::Tally tally = flow::reconstruct_files(job, runner);
  progress.clear();
  for (const std::string& line : tally.report(progress.seconds())) say(line);
  const int code = report_health(tally.monitor().health());
  return code == 0 && arguments.strict && tally.flagged() > 0 ? 1 : code;
}

}  // namespace hitweave::cli
