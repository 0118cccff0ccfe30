#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "detectors/registry.hpp"
#include "live/keys.hpp"
#include "live/server.hpp"

namespace hitweave::cli {

int serve(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Options options = options_from(arguments);
  const Conditions conditions = conditions_for_run(arguments, detector);
  flow::Pipeline pipeline(detector, conditions, compute::open_devices(options), options);
  say("using " + flow::describe_devices(pipeline.devices(), pipeline.kernel_threads()));
  say_condition(detector, conditions);

  // A signal lets the work finish here, where other subcommands abandon it.
  const StopScope unstoppable(nullptr);
  catch_interrupts();
  live::ServerOptions server = arguments.server;
  server.batch = arguments.batch;
  server.must_drain = &interrupt_flag();
  server.say = say;
  const Progress clock;
  const live::Served served = live::serve(server, pipeline);

  for (const std::string& line : served.tally.report(clock.seconds())) say(line);
  say(fmt::format("messages: {} taken, {} refused; batches: {} failed; results: {} delivered, {} dropped",
                  served.messages_taken, served.messages_refused, served.batches_failed, served.results_delivered,
                  served.results_dropped));
  const int code = report_health(served.tally.monitor().health());
  return served.results_dropped > 0 ? 1 : code;
}

int keys(const Arguments& arguments) {
  live::make_keys(arguments.output,
                  arguments.inputs.empty() ? std::vector<std::string>{"server", "client"} : arguments.inputs);
  return 0;
}

}  // namespace hitweave::cli
