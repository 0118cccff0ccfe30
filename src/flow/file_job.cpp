#include "flow/file_job.hpp"

#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/keys.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "flow/condition_layers.hpp"
#include "flow/hit_order.hpp"
#include "flow/job_inputs.hpp"
#include "io/writer.hpp"

namespace hitweave::flow {
namespace {

/// One batch on its way from the input to the output.
struct Work {
  InputBatch batch;
  Tables result;
};

/// Gives the parts of a stream their keys: its rows are numbered on, and its one `events` row comes with the last part.
class StreamKeys {
 public:
  Tables keyed(const Tables& part, const Detector& detector, const Table& keys, bool is_last, Tables spare) {
    const Table& counts = part.tables.front();
    if (events_.columns.empty()) {
      events_ = counts;
    } else {
      for (std::size_t i = 0; i < counts.columns.size(); ++i) events_.columns[i].append(counts.columns[i], 0, 1);
      sum_into_one_row(events_);
    }
    Tables result = with_keys(part, detector.result, keys, rows_before_, std::move(spare));
    rows_before_ += static_cast<std::int64_t>(part.tables.at(1).rows());
    Table& events = result.tables.front();
    std::copy(events_.columns.begin(), events_.columns.end(), events.columns.begin() + std::ssize(keys.columns));
    if (is_last) {
      *this = {};
    } else {
      events.resize(0);
    }
    return result;
  }

 private:
  Table events_;
  std::int64_t rows_before_ = 0;
};

/// Whether a range of time takes in the first and the last hit of the streams.
class TimeRange {
 public:
  explicit TimeRange(const Runner& runner) {
    if (runner.detector().stream.hits.empty()) return;
    const Settings& settings = runner.conditions().settings;
    from_ = settings.number("stream.from_ns");
    to_ = settings.number("stream.to_ns");
  }

  void add(const Column& stamps, std::int64_t origin_ns) {
    if (from_ <= compute::kEarliestClock && to_ >= -compute::kEarliestClock) return;
    is_cut_ = true;
    for (std::size_t row = 0; row < stamps.size(); ++row) {
      const double time = stamps.number(row) - static_cast<double>(origin_ns);
      reaches_start_ = reaches_start_ && !(time < from_);
      reaches_end_ = reaches_end_ && !(time >= to_);
    }
  }

  void describe_in(io::RunRecord& record) const {
    if (!is_cut_) return;
    record.reaches_start = reaches_start_;
    record.reaches_end = reaches_end_ && record.reaches_end.value_or(true);
  }

 private:
  double from_ = 0, to_ = 0;
  bool is_cut_ = false, reaches_start_ = true, reaches_end_ = true;
};

io::OutputOptions output_options(const FileJob& job, const Runner& runner) {
  io::Claim claim{"reco", files_named(runner.detector(), runner.conditions().settings), job.force};
  for (const std::string& input : job.inputs) {
    if (std::error_code cause; !std::filesystem::exists(std::filesystem::status(input, cause)))
      throw InputError(fmt::format("cannot read {}: {}", input, cause.message()));
    claim.inputs.emplace_back(input);
  }
  claim.inputs.insert(claim.inputs.end(), job.also_read.begin(), job.also_read.end());
  for (const ResultSpec& spec : runner.detector().result) claim.tables.insert(spec.columns.name);
  return {claim, job.gzip};
}

/// Reads, reconstructs and writes at once.
class RunningJob {
 public:
  RunningJob(const FileJob& job, Runner& runner)
      : job_(job),
        runner_(runner),
        detector_(runner.detector()),
        output_(job.output, output_options(job, runner)),
        inputs_(job, runner),
        tally_(detector_, runner.conditions().settings),
        time_range_(runner) {}

  Tally run() {
    std::array<Work, 3> in_flight;
    std::size_t turn = 0;
    const auto read = stoppable([&](tbb::flow_control& control) {
      Work* work = &in_flight[turn++ % in_flight.size()];
      if (!inputs_.read(work->batch)) control.stop();
      return work;
    });
    const auto reconstruct_one = stoppable([&](Work* work) { return reconstruct(work); });
    const auto write_one = stoppable([&](Work* work) { write(work->result); });
    constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
    tbb::parallel_pipeline(in_flight.size(), tbb::make_filter<void, Work*>(kInOrder, read) &
                                                 tbb::make_filter<Work*, Work*>(kInOrder, reconstruct_one) &
                                                 tbb::make_filter<Work*, void>(kInOrder, write_one));
    if (tally_.events() == 0) {
      Tables empty;
      for (const ResultSpec& spec : detector_.result) empty.tables.push_back(spec.columns);
      write(with_keys(empty, detector_.result, event_keys({})));
    }
    commit();
    return tally_;
  }

 private:
  /// Event numbers often start again in each file, so with several inputs `input` is a key too.
  [[nodiscard]] Table event_keys(const InputBatch& batch) const {
    Table keys{"", {batch.numbers}};
    if (job_.inputs.size() > 1)
      keys.columns.emplace_back("input", std::vector<std::int32_t>(batch.events(), batch.input));
    if (inputs_.has_runs()) keys.columns.push_back(batch.runs);
    return keys;
  }

  const Tables& take_stream(InputBatch& batch) {
    if (!batch.ends_stream) {
      const Tables& result = runner_.push(batch.view().columns);
      time_range_.add(batch.hits.columns.back(), runner_.stream_timing().origin_ns);
      return result;
    }
    const Tables& result = runner_.finish();
    origins_.resize(job_.inputs.size());
    origins_[batch.input] = runner_.stream_timing().origin_ns;
    for (const std::string& notice : notices_of(runner_.stream_timing()))
      job_.on_notice(notices_.emplace_back(job_.inputs[batch.input] + ": " + notice));
    return result;
  }

  Work* reconstruct(Work* work) {
    InputBatch& batch = work->batch;
    const bool is_stream = batch.is_stream();
    const Tables& result = is_stream ? take_stream(batch) : runner_.run(batch.view());
    hit_order_.add(detector_, batch.view());
    tally_.add(result, batch.numbers, is_stream && !batch.ends_stream);
    job_.on_progress(is_stream ? tally_.hits() : tally_.events(), batch.share_read, is_stream ? "hits" : "events");
    const Table keys = event_keys(batch);
    work->result = is_stream ? stream_keys_.keyed(result, detector_, keys, batch.ends_stream, std::move(work->result))
                             : with_keys(result, detector_.result, keys, {}, std::move(work->result));
    for (const Column& label : batch.labels.columns) work->result.tables.front().columns.push_back(label);
    return work;
  }

  void write(const Tables& tables) {
    for (const Table& table : tables.tables) output_.append(table);
  }

  void commit() {
    io::RunRecord record = record_of("reco", detector_, runner_.conditions());
    const DeviceInfo& device = runner_.device().info();
    record.backend = name_of(device.backend);
    record.device = device.name;
    if (device.backend == Backend::cpu) record.isa = name_of(device.isa);
    record.hit_order = hit_order_.digest();
    record.notices = notices_;
    if (std::ranges::count(origins_, 0) < std::ssize(origins_)) record.time_origins_ns = origins_;
    record.set_health(tally_.monitor());
    inputs_.describe_in(record);
    time_range_.describe_in(record);
    // A part may happen to have only the bad stretch of a file. `merge` judges the whole.
    const bool is_whole =
        job_.events.first == 0 && record.reaches_start.value_or(true) && record.reaches_end.value_or(true);
    if (is_whole && !job_.is_part) refuse_if_misread(tally_.monitor().health());
    stop_if_asked();
    output_.commit(std::move(record));
  }

  const FileJob& job_;
  Runner& runner_;
  const Detector& detector_;
  io::Output output_;
  JobInputs inputs_;
  Tally tally_;
  StreamKeys stream_keys_;
  HitOrder hit_order_;
  TimeRange time_range_;
  std::vector<std::int64_t> origins_;
  std::vector<std::string> notices_;
};

}  // namespace

Tally reconstruct_files(const FileJob& job, Runner& runner) {
  if (job.inputs.empty()) throw InputError("there are no inputs");
  if (runner.has_open_stream()) throw InputError("finish the stream that is being pushed before reading files");
  try {
    return runner.executor().host_threads().execute(stoppable([&] { return RunningJob(job, runner).run(); }));
  } catch (...) {
    runner.abandon_stream();
    throw;
  }
}

std::vector<std::string> notices_of(const StreamTiming& timing) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> notices;
  if (timing.origin_ns != 0) notices.push_back(fmt::format("t0_ns counts from the stamp {} ns", timing.origin_ns));
  if (const std::size_t count = timing.restarts.size(); count > 0) {
    notices.push_back(
        fmt::format("the stream's clock restarts at row {}{}, counted from 0. Collisions are numbered on, and t0_ns "
                    "follows the new clock",
                    listed(std::span(timing.restarts).first(std::min(count, kMostListed)),
                           [](std::int64_t row) { return std::to_string(row); }),
                    count > kMostListed ? fmt::format(" and {} more", count - kMostListed) : ""));
  }
  return notices;
}

}  // namespace hitweave::flow
