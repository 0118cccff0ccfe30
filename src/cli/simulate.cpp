#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/progress.hpp"
#include "core/stop.hpp"
#include "core/threads.hpp"
#include "detectors/registry.hpp"
#include "detectors/table_sample.hpp"

namespace hitweave::cli {
namespace {

/// `shape` has the sample's tables.
std::unique_ptr<SampleWriter> open_sample(const Arguments& arguments, const Detector& detector,
                                          const Settings& settings, const Tables& shape) {
  io::Claim claim = claim_of("simulate", arguments, detector, settings);
  for (const Table& table : shape.tables) claim.tables.insert(table.name);
  if (detector.formats.write_sample != nullptr) {
    if (auto own = detector.formats.write_sample(arguments.output, claim, settings, arguments.n_events)) return own;
  }
  return std::make_unique<TableSample>(arguments.output, io::OutputOptions{claim, arguments.gzip});
}

}  // namespace

int simulate(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Conditions conditions = with_flags(arguments, flow::ConditionLayers(detector)).loaded();
  const std::unique_ptr<Simulator> simulator = detector.make_simulator(conditions);
  catch_interrupts();
  const auto output = open_sample(arguments, detector, conditions.settings, simulator->events(arguments.seed, 0, 0));
  say_condition(detector, conditions);

  const std::int64_t per_batch = simulator->events_per_batch();
  std::int64_t started = 0;
  std::int64_t written = 0;
  {
    Progress progress;
    // An empty sample still gets one batch, for its headers.
    const auto next_batch = stoppable([&](tbb::flow_control& control) {
      if (started > 0 && started >= arguments.n_events) control.stop();
      return std::exchange(started, started + per_batch);
    });
    const auto make = stoppable([&](std::int64_t first) {
      return simulator->events(arguments.seed, first, std::min(per_batch, arguments.n_events - first));
    });
    const auto write = [&](const Tables& sample) {
      output->append(sample, written, std::min(per_batch, arguments.n_events - written));
      written = std::min(written + per_batch, arguments.n_events);
      progress.update(
          written, static_cast<double>(written) / static_cast<double>(std::max<std::int64_t>(arguments.n_events, 1)));
    };
    tbb::task_arena arena(usable_threads(arguments.threads));
    arena.execute([&] {
      tbb::parallel_pipeline(2 * static_cast<std::size_t>(arena.max_concurrency()),
                             tbb::make_filter<void, std::int64_t>(tbb::filter_mode::serial_in_order, next_batch) &
                                 tbb::make_filter<std::int64_t, Tables>(tbb::filter_mode::parallel, make) &
                                 tbb::make_filter<Tables, void>(tbb::filter_mode::serial_in_order, write));
    });
  }
  io::RunRecord record = flow::record_of("simulate", detector, conditions);
  record.seed = std::to_string(arguments.seed);
  record.simulated_events = written;
  output->commit(record);
  say(fmt::format("simulated {} event{}", written, written == 1 ? "" : "s"));
  return 0;
}

}  // namespace hitweave::cli
