#include <tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/hdf5_writer.hpp"

namespace hitweave::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "hitweave " + std::string(version()));
    app_.require_subcommand(0, 1);
    add_reconstruction();
    add_live_feed();
    add_calibration();
    add_simulation();
    add_inspection();
    add_file_tools();
  }

  int run(int count, char** words, const std::function<int(std::span<char* const>)>& python) {
    const std::span<char* const> given(words + 1, count - 1);
    if (count > 1 && (std::string_view(given.front()) == "report" || std::string_view(given.front()) == "replay"))
      return python(given);
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadInput;
    }
    if (scheduler_->count() > 0) return python(given);
    if (std::ranges::count(arguments_.inputs, "-") > 1) throw InputError("standard input, -, can be read only once");
    std::ranges::replace(arguments_.inputs, std::string("-"), std::string("/dev/stdin"));
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, usable_threads(arguments_.threads));
    const StopScope stop(&interrupt_flag());
    for (const auto& [command, action] : actions_) {
      if (command->parsed()) return action(arguments_);
    }
    std::fputs(app_.help().c_str(), stderr);
    return kBadInput;
  }

 private:
  CLI::App* command(const char* name, const char* help, int (*action)(const Arguments&), bool for_detector) {
    CLI::App* added = app_.add_subcommand(name, help);
    actions_[added] = action;
    if (!for_detector) return added;
    added->add_option("detector", arguments_.detector, "One of: " + listed(detector_names()))->required();
    added->add_option("--config", arguments_.config, "Settings as TOML, or a result whose settings are repeated")
        ->type_name("FILE");
    added->add_option("--set", arguments_.assignments, "One setting; `hitweave settings` lists them")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    added->add_option("--geometry", arguments_.geometry, "A geometry table instead of the built-in one")
        ->type_name("FILE");
    added->add_option("--mask", arguments_.mask, "A table of channels to ignore")->type_name("FILE");
    return added;
  }

  void add_output(CLI::App* command) {
    command
        ->add_option(
            "-o,--output", arguments_.output,
            "One file if it ends in .h5 or .root, or else a folder of tables: CSV, or by its ending .parquet or .arrow")
        ->required();
    command->add_flag("--gzip", arguments_.gzip, "Pack the CSV tables");
    add_force(command);
  }

  void add_force(CLI::App* command) {
    command->add_flag("--force", arguments_.force,
                      "Replace a file even if this subcommand did not write it, but never an input");
  }

  void add_threads(CLI::App* command) {
    command->add_option("--threads", arguments_.threads, "CPU threads (default: all that the CPU quota allows)")
        ->check(CLI::Range(0, 1 << 16));
  }

  void add_devices(CLI::App* command) {
    command->add_option("--backend", arguments_.backend,
                        "auto, cpu, cuda, hip, sycl, alpaka or fpga; see `hitweave devices`");
    command
        ->add_option("--device", arguments_.devices, "Which of the back end's devices: one, a list such as 0,1, or all")
        ->type_name("LIST");
    command->add_option("--isa", arguments_.isa, "The CPU's instruction set: auto, scalar, avx2, avx512 or neon");
    add_threads(command);
  }

  void add_event_range(CLI::App* command) {
    command->add_option("--events", arguments_.event_range, "Only the events from position A up to, not including, B")
        ->type_name("A:B");
  }

  void add_running(CLI::App* command) {
    add_devices(command);
    command->add_option("--tables", arguments_.tables, "Make only these tables besides events, as in tracks,track_hits")
        ->type_name("LIST");
    command
        ->add_option("--batch", arguments_.batch,
                     "Events per batch, or hits of a stream (default: what suits the device)")
        ->check(CLI::Range(1, 1 << 30));
    command->add_option("--memory", arguments_.memory_bytes, "Cap on each device's working memory, such as 2GB")
        ->transform(CLI::AsSizeValue(false));
  }

  void add_reconstruction() {
    CLI::App* run = command("reco", "Reconstruct hits", reco, true);
    run->add_option("input", arguments_.inputs,
                    "Hits as CSV, HDF5, ROOT, Parquet or Arrow; the experiment's own files; a sample's folder; or - "
                    "for standard input")
        ->required();
    add_output(run);
    add_running(run);
    add_event_range(run);
    run->add_flag("--strict", arguments_.strict, "Exit with 1 if any event is flagged");
    scheduler_ = run->add_option("--scheduler", "Share the work among the workers of this Dask scheduler");
    scheduler_->type_name("ADDRESS");
    run->add_option("--events-per-part", "With --scheduler: cut the files into parts of this size")
        ->type_name("N")
        ->check(CLI::PositiveNumber)
        ->needs(scheduler_);

    CLI::App* time = command("bench", "Measure the reconstruction's speed", bench, true);
    time->add_option("input", arguments_.inputs, "Hits, which are repeated to fill the batches")
        ->required()
        ->expected(1);
    add_running(time);
    add_event_range(time);
    time->add_option("--scan", arguments_.scan, "Repeat for several batch sizes or thread counts")
        ->check(CLI::IsMember({"batch", "threads"}));
    time->add_flag("--compact", arguments_.compact, "Time a stream in its compact form of 6 bytes a hit");
    time->add_option("--seconds", arguments_.seconds, "About how long to measure (default: 5)")
        ->check(CLI::Range(0.0, 1e6));
    time->add_flag("--json", arguments_.json, "Print JSON");
  }

  void add_live_feed() {
    live::ServerOptions& server = arguments_.server;
    CLI::App* feed =
        command("serve", "Reconstruct hits as they arrive over ZeroMQ, and publish the results", serve, true);
    const auto add = [&](const char* name, auto& value, const char* kind, const char* help) {
      return feed->add_option(name, value, help)->type_name(kind);
    };
    add("--listen", server.listen, "ADDRESS", "Where producers connect")->capture_default_str();
    add("--publish", server.publish, "ADDRESS", "Where consumers connect")->capture_default_str();
    add("--metrics", server.metrics, "PORT", "Serve /metrics for Prometheus on this port of loopback");
    add("--keys", server.keys, "FOLDER", "CURVE keys, which any address beyond loopback needs; see `hitweave keys`");
    add("--deadline", server.deadline_ms, "MS", "Close a batch this long after its first message (default: 5)")
        ->check(CLI::Range(0.0, 1e7));
    add("--largest-message", server.largest_message, "SIZE", "Refuse larger ones (default: 64MB)")
        ->transform(CLI::AsSizeValue(false))
        ->check(CLI::Range(1 << 10, 1 << 30));
    add("--consumers", server.consumers, "N", "Keep every result until so many have had it (default: 1)")
        ->check(CLI::Range(1, 64));
    add("--keep", server.kept_bytes, "SIZE", "Push back when this much waits for consumers (default: 256MB)")
        ->transform(CLI::AsSizeValue(false));
    add("--forget-after", server.forget_after_seconds, "SECONDS",
        "Stop waiting for a consumer that is silent for this long (default: never)")
        ->check(CLI::Range(2.0, 1e9));
    add("--drain", server.drain_seconds, "SECONDS",
        "After SIGTERM, give up on consumers that make no progress for this long (default: 10)")
        ->check(CLI::Range(0.1, 1e9));
    add_running(feed);

    app_.add_subcommand("replay", "Send a file to a server at a given rate; needs the Python package");
    CLI::App* make = command("keys", "Make CURVE keys for a server and its clients", keys, false);
    make->add_option("names", arguments_.inputs, "Whose (default: server and client)");
    make->add_option("-o,--output", arguments_.output, "A folder")->required();
  }

  void add_calibration() {
    CLI::App* fit =
        command("calibrate", "Find a straw tracker's bad straws, times and alignment from its hits", calibrate, true);
    fit->add_option("input", arguments_.inputs, "Raw hits, as `reco` takes them")->required();
    fit->add_option("-o,--output", arguments_.output, "A folder for conditions.toml and its tables")->required();
    add_force(fit);
    add_devices(fit);
    add_event_range(fit);
  }

  void add_simulation() {
    CLI::App* make = command("simulate", "Make a sample of events with their truth", simulate, true);
    make->add_option("-n", arguments_.n_events, "Events (default: 1000)")->check(CLI::NonNegativeNumber);
    make->add_option("--seed", arguments_.seed, "The same seed gives the same sample (default: 1)")
        ->check(CLI::NonNegativeNumber);
    add_output(make);
    add_threads(make);

    CLI::App* score = command("evaluate", "Compare a result with the truth", evaluate, true);
    score->add_option("result", arguments_.inputs, "What `reco` wrote")->required()->expected(1);
    score->add_option("--truth", arguments_.truth, "The sample that was reconstructed")->required();
    score->add_flag("--json", arguments_.json, "Print JSON");
  }

  void add_inspection() {
    command("settings", "Print every setting as TOML, with its meaning", settings, true);
    CLI::App* table = command("geometry", "Write the geometry as a table to edit", geometry, true);
    table->add_option("-o,--output", arguments_.output, "A CSV file, or HDF5 if it ends in .h5")->required();
    add_force(table);
    CLI::Option* channels = table->add_flag("--channels", arguments_.per_channel, "A row for each channel");
    table->add_flag("--field", arguments_.field, "The magnetic field instead, as field.map takes it")
        ->excludes(channels);
    command("devices", "List the devices, and why any cannot be used", devices, false)
        ->add_flag("--json", arguments_.json, "Print JSON");
  }

  void add_file_tools() {
    command("compare", "Print the first difference between two results; exit with 1 if there is one", compare, false)
        ->add_option("results", arguments_.inputs, "Two folders or files")
        ->required()
        ->expected(2);
    CLI::App* copy =
        command("convert", "Copy a table, a sample or a result from one format to another", convert, false);
    copy->add_option("input", arguments_.inputs, "A file or a folder")->required()->expected(1);
    add_output(copy);
    CLI::App* join = command("merge", "Join the results of batch jobs into that of one run", merge, false);
    join->add_option("parts", arguments_.inputs, "Results of `reco` on different inputs or --events")->required();
    add_output(join);
    join->add_flag("--allow-gaps", arguments_.allow_gaps, "Merge although parts are missing, and record which");
    app_.add_subcommand("report", "Draw a result as one HTML page; needs the Python package");
  }

  CLI::App app_{"hitweave turns detector hits into tracks and clusters, on CPUs and GPUs.", "hitweave"};
  Arguments arguments_;
  CLI::Option* scheduler_ = nullptr;
  std::map<CLI::App*, int (*)(const Arguments&)> actions_;
};

}  // namespace

int run_command(int count, char** words, const std::function<int(std::span<char* const>)>& python) {
  io::skip_hdf5_cleanup_at_exit();
  try {
    const int code = CommandLine().run(count, words, python);
    if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
    return code;
  } catch (const InputError& error) {
    say(std::string("error: ") + error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    say("error: out of memory; try a smaller --batch, or --memory");
  } catch (const std::exception& error) {
    say(std::string("error: ") + error.what());
  }
  return kFailure;
}

}  // namespace hitweave::cli
