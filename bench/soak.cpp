// Sends the same events through one reconstructor again and again, and fails if a result or the memory changes.

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <unistd.h>
#include <xxhash.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "cli/measure.hpp"
#include "cli/progress.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/condition_layers.hpp"
#include "flow/jobs/inputs.hpp"
#include "flow/pipeline.hpp"

namespace {

using namespace hitweave;

/// On all cores, as one cannot keep up with a GPU.
std::uint64_t checksum_of(const Tables& result, std::uint64_t seed) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  std::vector<std::string_view> pieces;
  for (const Table& table : result.tables) {
    for (const Column& column : table.columns) {
      const std::string_view bytes(static_cast<const char*>(column.data()), column.size() * size_of(column.type()));
      for (std::size_t at = 0; at < bytes.size(); at += kPieceBytes) pieces.push_back(bytes.substr(at, kPieceBytes));
    }
  }
  std::vector<std::uint64_t> sums(pieces.size());
  tbb::parallel_for(std::size_t{0}, pieces.size(),
                    [&](std::size_t i) { sums[i] = XXH3_64bits(pieces[i].data(), pieces[i].size()); });
  return XXH3_64bits_withSeed(sums.data(), sums.size() * sizeof(std::uint64_t), seed);
}

double resident_mebibytes() {
  double all = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

int soak(Reconstructor& reconstructor, cli::Workload& workload, std::size_t batch_events, double wanted) {
  // The batches of a pass begin at different events, so that a result which was left over would show.
  constexpr std::size_t kBatchesPerPass = 3;
  constexpr double kSlackMebibytes = 16;
  const auto run_pass = [&] {
    std::uint64_t checksum = 0;
    for (std::size_t turn = 0; turn < kBatchesPerPass; ++turn)
      checksum = checksum_of(reconstructor.run(workload.batch(turn)), checksum);
    return checksum;
  };
  const auto events_per_pass = static_cast<double>(kBatchesPerPass * batch_events);
  const std::uint64_t expected = run_pass();
  const cli::Progress clock;
  double host_at_tenth = 0;
  std::size_t device_at_tenth = 0;
  for (std::uint64_t pass = 1, tenths = 0; tenths < 10; ++pass) {
    if (const std::uint64_t checksum = run_pass(); checksum != expected) {
      fmt::print("pass {} has the checksum {:016x}, not {:016x}\n", pass, checksum, expected);
      return 1;
    }
    const double events = static_cast<double>(pass) * events_per_pass;
    if (events < static_cast<double>(tenths + 1) * wanted / 10) continue;
    fmt::print("{:>13.0f} events in {:6.1f} s: checksum {:016x}, host {:.1f} MiB, working memory {} bytes\n", events,
               clock.seconds(), expected, resident_mebibytes(), reconstructor.working_memory());
    if (tenths++ > 0) continue;
    host_at_tenth = resident_mebibytes();
    device_at_tenth = reconstructor.working_memory();
  }
  const double device_growth =
      static_cast<double>(reconstructor.working_memory()) - static_cast<double>(device_at_tenth);
  const bool is_flat =
      resident_mebibytes() < host_at_tenth + kSlackMebibytes && device_growth < kSlackMebibytes * (1 << 20);
  fmt::print("{} on {}\n", is_flat ? "the same results in flat memory" : "THE MEMORY GREW",
             flow::describe_devices(reconstructor.devices(), reconstructor.threads()));
  return is_flat ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  CLI::App app{"Runs one reconstructor for long, and checks its results and its memory."};
  std::string detector;
  std::string input;
  std::string config;
  std::string backend = "auto";
  double events = 1e9;
  std::size_t batch_events = 262147;
  app.add_option("detector", detector)->required();
  app.add_option("input", input, "Hits, which are repeated")->required();
  app.add_option("--events", events, "How many in all")->capture_default_str();
  app.add_option("--batch", batch_events, "Best no multiple of the input's events")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--backend", backend);
  app.add_option("--config", config, "Settings, for an input that does not carry its conditions");
  CLI11_PARSE(app, count, words);
  try {
    flow::ConditionLayers layers(detector_named(detector));
    if (!config.empty()) layers.apply_config(config);
    layers.take_from_inputs({&input, 1});
    Reconstructor reconstructor(detector, layers.for_a_run(), {backend_named(backend)});
    io::EventBatch sample;
    if (!open_input(detector_named(detector), input)->read(sample, batch_events + 1, 1 << 24, nullptr))
      throw InputError(input + " has no events");
    cli::Workload workload(sample, 1, batch_events, reconstructor.input_memory(), 0);
    return soak(reconstructor, workload, batch_events, events);
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
