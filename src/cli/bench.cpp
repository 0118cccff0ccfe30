#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/json.hpp"
#include "cli/measure.hpp"
#include "cli/progress.hpp"
#include "compute/drivers.hpp"
#include "core/text.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/inputs.hpp"
#include "flow/jobs/tally.hpp"
#include "flow/pipeline.hpp"
#include "io/compact_stream.hpp"
#include "io/time_origin.hpp"
#include "quality/statistics.hpp"

namespace hitweave::cli {
namespace {

using namespace std::string_literals;

Json to_json(const Measurement& measured) {
  return {{"batch_events", measured.batch_events},
          {"batches", measured.batches},
          {"events_per_s", measured.events_per_s},
          {"hits_per_s", measured.hits_per_s},
          {"latency_ms",
           {{"median", 1e3 * measured.median_seconds},
            {"p99", 1e3 * measured.p99_seconds},
            {"max", 1e3 * measured.max_seconds}}}};
}

/// A stream has no events. It was timed hit by hit, and that is what its report says.
void drop_events(Json& report) {
  for (const char* key : {"events_per_s", "back_to_back_events_per_s", "device_events_per_s", "hits_per_event"}) {
    if (report.contains(key)) report[key] = nullptr;
  }
  for (const auto& [old_key, key] :
       {std::pair("batch_events", "batch_hits"), {"stage_ns_per_event", "stage_ns_per_hit"}}) {
    if (!report.contains(old_key)) continue;
    report[key] = Json(report[old_key]);
    report.erase(old_key);
  }
  if (!report.contains("points")) return;
  for (Json& point : report["points"]) drop_events(point);
}

std::size_t peak_host_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) << 10;
}

class Benchmark {
 public:
  explicit Benchmark(const Arguments& arguments)
      : arguments_(arguments),
        detector_(detector_named(arguments.detector)),
        conditions_(conditions_for_run(arguments, detector_)),
        options_(options_from(arguments)) {
    if (arguments.scan == "threads" && options_.backend == Backend::automatic) options_.backend = Backend::cpu;
    if (arguments.scan == "threads" && options_.backend != Backend::cpu)
      throw InputError("--scan threads is for the cpu back end");
  }

  Json run() {
    Reconstructor reconstructor(detector_.name, conditions_, options_);
    say("using " + flow::describe_devices(reconstructor.devices(), reconstructor.threads()));
    say_condition(detector_, conditions_);
    const DeviceInfo& device = reconstructor.device();
    report_ = {{"detector", detector_.name},
               {"input", arguments_.inputs.front()},
               {"program_version", version()},
               {"backend", name_of(device.backend)},
               {"isa", device.backend == Backend::cpu ? Json(name_of(device.isa)) : Json()},
               {"threads", reconstructor.threads()},
               {"hardware",
                {{"device", listed(reconstructor.devices(), &DeviceInfo::name)},
                 {"host", compute::kCpuDriver.list().front().name}}}};
    read_sample(reconstructor);
    if (arguments_.scan == "batch") scan_batch(reconstructor);
    if (arguments_.scan == "threads") scan_threads(reconstructor);
    if (arguments_.scan.empty()) measure_all(reconstructor);
    if (sample_.is_stream()) drop_events(report_);
    return report_;
  }

  [[nodiscard]] const Health& health() const { return health_; }

 private:
  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) const {
    if (arguments_.json) return;
    fmt::print(format, std::forward<Values>(values)...);
    std::fflush(stdout);
  }

  void read_sample(Reconstructor& reconstructor) {
    constexpr std::size_t kMostHits = 1 << 24;
    const Progress clock;
    const auto reader = open_input(detector_, arguments_.inputs.front(),
                                   reading_for(conditions_.settings, io::EventRange::from(arguments_.event_range)));
    if (!reader->read(sample_, kMostHits, kMostHits, nullptr))
      throw InputError(arguments_.inputs.front() + " has no events to time");
    const double seconds = clock.seconds();
    for (const std::string& notice : reader->notices()) say(notice);
    report_["stream"] = sample_.is_stream();
    if (arguments_.compact && !sample_.is_stream()) throw InputError("--compact is for a stream");
    if (sample_.is_stream()) {
      const bool is_compact = sample_.hits.find("tick") != nullptr;
      if (is_compact || arguments_.compact) counter_ns_ = conditions_.settings.number("stream.tick_ns");
      if (is_compact) sample_.hits = io::expanded(sample_.hits, counter_ns_);
      report_["compact"] = counter_ns_ > 0;
      Column& stamps = sample_.hits.columns.back();
      if (const auto times = io::TimeOrigin().converted(ColumnView(stamps))) stamps = *times;
    }

    // Setting hits aside is quick, and a rate for that would mislead.
    flow::Tally tally(detector_, conditions_.settings);
    const Tables& result = reconstructor.run(sample_.view());
    tally.add(result, sample_.numbers);
    if (const Column* found = result["events"].find("n_collisions"); found != nullptr && sample_.is_stream())
      collisions_per_hit_ = found->number(0) / static_cast<double>(sample_.hits.rows());
    health_ = tally.monitor().health();
    flow::refuse_if_misread(health_);
    report_["health"] = name_of(health_.verdict);
    // A raw event has words that are no hits.
    hits_per_row_ =
        static_cast<double>(tally.hits()) / static_cast<double>(std::max<std::size_t>(sample_.hits.rows(), 1));
    if (sample_.is_stream()) hits_per_row_ = 1;
    report_["hits_per_event"] = hits_per_row_ * rows_per_event();
    report_["read_hits_per_s"] = static_cast<double>(tally.hits()) / seconds;
    report_["sample_events"] = tally.events();
    report_["flagged_events"] = tally.flagged();
    if (tally.flagged() > 0)
      say(fmt::format("{} of the {} events are flagged; `reco` says why", tally.flagged(), tally.events()));
  }

  [[nodiscard]] double rows_per_event() const {
    return static_cast<double>(sample_.hits.rows()) / static_cast<double>(units_in(sample_));
  }

  void add_rate(Json& figures, const std::string& kind, double events_per_s) const {
    figures[kind + "_events_per_s"] = events_per_s;
    figures[kind + "_hits_per_s"] = events_per_s * hits_per_row_ * rows_per_event();
  }

  [[nodiscard]] const char* unit() const { return sample_.is_stream() ? "hit" : "event"; }

  [[nodiscard]] std::size_t batch_for(const Reconstructor& reconstructor) const {
    if (arguments_.batch > 0) return arguments_.batch;
    const DeviceInfo& device = reconstructor.device();
    const BenchmarkRows& rows = detector_.benchmark_rows;
    double hits = device.backend == Backend::cpu ? rows.per_thread * reconstructor.threads() : 0x1p16;
    if (device.is_gpu) hits = rows.on_gpu;
    return static_cast<std::size_t>(hits / rows_per_event()) + 1;
  }

  void measure_all(Reconstructor& reconstructor) {
    Workload workload(sample_, hits_per_row_, batch_for(reconstructor), reconstructor.input_memory(), counter_ns_);
    const Measurement measured = workload.measure(reconstructor, 0.5 * arguments_.seconds);
    const auto events = static_cast<double>(measured.batch_events);
    const int passes = static_cast<int>(std::max(3.0, 0.15 * arguments_.seconds / measured.median_seconds));
    const double device_rate =
        events / quality::median(reconstructor.time_on_device(workload.batch(0), passes)).value();
    report_.update(to_json(measured));
    add_rate(report_, "device", device_rate);
    const std::string events_per_s = sample_.is_stream() ? "" : fmt::format("{:.0f} events/s, ", measured.events_per_s);
    print("host to host    {}{:.0f} hits/s\n", events_per_s, measured.hits_per_s);
    if (collisions_per_hit_ > 0) {
      report_["collisions_per_s"] = collisions_per_hit_ * measured.hits_per_s;
      print("                {:.0f} collisions/s\n", collisions_per_hit_ * measured.hits_per_s);
    }
    const double back_to_back = workload.back_to_back_rate(reconstructor, 0.2 * arguments_.seconds);
    add_rate(report_, "back_to_back", back_to_back);
    print("back to back    {:.0f} {}s/s\n", back_to_back, unit());
    print("on the device   {:.0f} {}s/s\n", device_rate, unit());
    print("batch           {} {}s, {:.3f} ms (99 %: {:.3f} ms, of {} batches)\n", measured.batch_events, unit(),
          1e3 * measured.median_seconds, 1e3 * measured.p99_seconds, measured.batches);

    for (const StageTime& stage : reconstructor.time_stages(workload.batch(0))) {
      report_["stage_ns_per_event"][stage.stage] = 1e9 * stage.seconds / events;
      print("  {:<14}{:10.2f} ns/{}\n", stage.stage, 1e9 * stage.seconds / events, unit());
    }
    report_["peak_memory_bytes"] = {{"host", peak_host_memory()}, {"device", reconstructor.working_memory()}};
    print("peak memory     {} MiB on the host, {} MiB of working memory\n", peak_host_memory() >> 20,
          reconstructor.working_memory() >> 20);

    if (sample_.is_stream() || !reconstructor.device().is_gpu) return;
    // A reconstructor of its own holds none of the memory that was used above.
    reconstructor = Reconstructor(detector_.name, Conditions(reconstructor.conditions()), options_);
    const double lent_rate = workload.device_memory_rate(reconstructor, 0.15 * arguments_.seconds);
    report_["device_memory_events_per_s"] = lent_rate;
    print("device memory   {:.0f} events/s on one lent queue\n", lent_rate);

    // Latency matters for small batches, and a large one may not fit in one piece.
    constexpr double kMostRowsForLatency = 1 << 20;
    if (events * rows_per_event() > kMostRowsForLatency) return;
    const Measurement alone = workload.measure_in_device_memory(reconstructor, 0.3 * arguments_.seconds);
    report_["device_memory_latency_ms"] = to_json(alone)["latency_ms"];
    print("  one batch     {:.3f} ms (99 %: {:.3f} ms, of {} batches)\n", 1e3 * alone.median_seconds,
          1e3 * alone.p99_seconds, alone.batches);
  }

  void scan_batch(Reconstructor& reconstructor) {
    // The Forward Tracker paper's sizes, and small ones for latency.
    std::vector<std::size_t> sizes{1, 10, 100, 1000, 10000, 20000, 40000, 80000, 160000, 320000, 640000};
    if (sample_.is_stream()) sizes = {1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
    const std::size_t largest =
        arguments_.batch > 0 ? arguments_.batch : static_cast<std::size_t>(0x1p28 / rows_per_event());
    report_["scan"] = "batch";
    print("{:>8}{:>14}{:>14}{:>14}{:>14}\n", unit() + "s"s, unit() + "s/s"s, "median ms", "99 % ms", "back to back");
    for (const std::size_t size : sizes) {
      if (size > largest) break;
      Workload workload(sample_, hits_per_row_, size, reconstructor.input_memory(), counter_ns_);
      const Measurement measured = workload.measure(reconstructor, arguments_.seconds / 5);
      const double back_to_back = workload.back_to_back_rate(reconstructor, arguments_.seconds / 5);
      add_rate(report_["points"].emplace_back(to_json(measured)), "back_to_back", back_to_back);
      print("{:>8}{:>14.0f}{:>14.3f}{:>14.3f}{:>14.0f}\n", size, measured.events_per_s, 1e3 * measured.median_seconds,
            1e3 * measured.p99_seconds, back_to_back);
    }
  }

  void scan_threads(const Reconstructor& widest) {
    std::vector<int> counts;
    for (int threads = 1; threads < widest.threads(); threads += threads < 4 ? threads : std::max(4, threads / 16 * 8))
      counts.push_back(threads);
    counts.push_back(widest.threads());
    std::vector<Reconstructor> reconstructors;
    std::vector<Workload> workloads;
    for (const int threads : counts) {
      options_.threads = threads;
      workloads.emplace_back(sample_, hits_per_row_,
                             batch_for(reconstructors.emplace_back(detector_.name, conditions_, options_)), nullptr,
                             counter_ns_);
    }
    // All points are measured in several rounds, so that a passing load on the machine does not bend the curve.
    constexpr std::size_t kRounds = 5;
    std::vector<std::vector<Measurement>> rounds(counts.size());
    for (std::size_t turn = 0; turn < kRounds * counts.size(); ++turn) {
      const std::size_t i = turn % counts.size();
      rounds[i].push_back(workloads[i].measure(reconstructors[i], arguments_.seconds / 5));
    }
    for (std::vector<Measurement>& own : rounds) {
      std::sort(own.begin(), own.end(), [](const auto& a, const auto& b) { return a.events_per_s < b.events_per_s; });
    }

    std::vector<double> speedups;
    report_["scan"] = "threads";
    print("{:>8}{:>14}{:>10}\n", "threads", unit() + "s/s"s, "speedup");
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const int threads = counts[i];
      const Measurement& measured = rounds[i][kRounds / 2];
      speedups.push_back(measured.events_per_s / rounds.front()[kRounds / 2].events_per_s);
      Json point{{"threads", threads}, {"speedup", speedups.back()}};
      point.update(to_json(measured));
      report_["points"].push_back(point);
      print("{:>8}{:>14.0f}{:>10.2f}\n", threads, measured.events_per_s, speedups.back());
    }
    report_["parallel_fraction"] = counts.size() > 1 ? Json(amdahl_fraction(counts, speedups)) : Json();
    if (counts.size() > 1) print("parallel fraction by Amdahl's law: {:.4f}\n", amdahl_fraction(counts, speedups));
  }

  const Arguments& arguments_;
  const Detector& detector_;
  Conditions conditions_;
  Options options_;
  io::EventBatch sample_;
  double hits_per_row_ = 1, collisions_per_hit_ = 0;
  double counter_ns_ = 0;
  Health health_;
  Json report_;
};

}  // namespace

int bench(const Arguments& arguments) {
  Benchmark benchmark(arguments);
  const Json report = benchmark.run();
  if (arguments.json) print_json(report);
  return report_health(benchmark.health());
}

}  // namespace hitweave::cli
