#include "flow/jobs/file_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/keys.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "flow/jobs/condition_layers.hpp"
#include "flow/jobs/hit_order.hpp"
#include "io/writer.hpp"

namespace hitweave::flow {
namespace {

/// Gives the batches of a stream their keys: its rows are numbered on, and its one `events` row comes with the last.
class StreamKeys {
 public:
  Tables keyed(Tables result, const std::vector<ResultSpec>& specs, const Table& keys, bool is_last,
               const Memory& memory) {
    const Table& counts = result.tables.front();
    if (events_.columns.empty()) {
      events_ = counts;
    } else {
      for (std::size_t i = 0; i < counts.columns.size(); ++i) events_.columns[i].append(counts.columns[i], 0, 1);
      sum_into_one_row(events_);
    }
    result = with_keys(std::move(result), specs, keys, &rows_before_, memory);
    Table& events = result.tables.front();
    add_counts_of(events, 0, 1, specs, rows_before_);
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
  RowCounts rows_before_;
};

/// Whether a range of time takes in the first and the last hit of the streams.
class TimeRange {
 public:
  explicit TimeRange(const Pipeline& pipeline) {
    if (pipeline.detector().stream.hits.empty()) return;
    const Settings& settings = pipeline.conditions().settings;
    from_ = settings.number("stream.from_ns");
    to_ = settings.number("stream.to_ns");
    counter_ns_ = settings.number("stream.tick_ns");
  }

  void add(const Column& stamps, std::int64_t origin_ns) {
    if (from_ <= compute::kEarliestClock && to_ >= -compute::kEarliestClock) return;
    is_cut_ = true;
    for (std::size_t row = 0; row < stamps.size(); ++row) {
      double time = stamps.number(row) - static_cast<double>(origin_ns);
      if (stamps.type() == Type::uint32) {
        time =
            io::unwrapped_ns(stamps.values<std::uint32_t>()[row], counter_ns_, last_ns_.value_or(time * counter_ns_));
        last_ns_ = time;
      }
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
  double from_ = 0, to_ = 0, counter_ns_ = 0;
  std::optional<double> last_ns_;
  bool is_cut_ = false, reaches_start_ = true, reaches_end_ = true;
};

io::OutputOptions output_options(const FileJob& job, const Pipeline& pipeline, const compute::TableNames& tables) {
  io::Claim claim{"reco",
                  files_named(pipeline.detector(), pipeline.conditions().settings),
                  job.force,
                  {tables.begin(), tables.end()}};
  claim.inputs.insert(claim.inputs.end(), job.inputs.paths.begin(), job.inputs.paths.end());
  claim.inputs.insert(claim.inputs.end(), job.also_read.begin(), job.also_read.end());
  return {claim, job.gzip};
}

/// Gives the results of a `FileSource` their keys, and writes them with their record.
class FileSink : public Sink {
 public:
  FileSink(const FileJob& job, Pipeline& pipeline, bool is_of_points)
      : job_(job),
        pipeline_(pipeline),
        detector_(pipeline.detector()),
        plan_(pipeline.plan_for(is_of_points)),
        output_(job.output, output_options(job, pipeline, plan_->asked)),
        tally_(detector_, pipeline.conditions().settings),
        time_range_(pipeline),
        failures_before_(pipeline.device_failures().size()),
        origins_(job.inputs.paths.size()) {}

  void take(Output output) override {
    pipeline_.host_threads().run([&] { write(keyed(output)); });
    note_device_failures();
  }

  Tally commit(FileSource& source) {
    if (tally_.events() == 0) {
      FileBatch none;
      none.has_runs = source.has_runs();
      write(with_keys(plan_->shape, plan_->result, event_keys(none)));
    }
    io::RunRecord record = record_of("reco", detector_, pipeline_.conditions());
    const DeviceInfo& device = pipeline_.devices().front();
    record.backend = name_of(device.backend);
    record.device = listed(pipeline_.devices(), &DeviceInfo::name);
    if (device.backend == Backend::cpu) record.isa = name_of(device.isa);
    if (has_streams_) record.is_stream = true;
    record.hit_order = hit_order_.digest();
    record.notices = notices_;
    if (std::ranges::count(origins_, 0) < std::ssize(origins_)) record.time_origins_ns = origins_;
    record.set_health(tally_.monitor());
    source.describe_in(record);
    time_range_.describe_in(record);
    // A part may happen to have only the bad events of a file. `merge` judges the whole.
    const bool is_whole = job_.inputs.events.first == 0 && record.reaches_start.value_or(true) &&
                          record.reaches_end.value_or(true) && job_.inputs.known_hashes.empty();
    if (is_whole) refuse_if_misread(tally_.monitor().health());
    stop_if_asked();
    output_.commit(std::move(record));
    return tally_;
  }

 private:
  /// Event numbers often start again in each file, so with several inputs `input` is a key too.
  [[nodiscard]] Table event_keys(const FileBatch& batch) const {
    Table keys{"", {batch.numbers}};
    if (job_.inputs.paths.size() > 1)
      keys.columns.emplace_back("input", std::vector<std::int32_t>(batch.events(), batch.input));
    if (batch.has_runs) keys.columns.push_back(batch.runs);
    return keys;
  }

  void notify(const std::string& notice) { job_.inputs.on_notice(notices_.emplace_back(notice)); }

  void note_device_failures() {
    const std::vector<std::string> failures = pipeline_.device_failures();
    for (; failures_before_ < failures.size(); ++failures_before_) notify(failures[failures_before_]);
  }

  void note_stream(const FileBatch& batch, const Output& output) {
    has_streams_ = true;
    if (!output.input.ends_stream) return time_range_.add(batch.hits.columns.back(), output.timing.origin_ns);
    origins_[batch.input] = output.timing.origin_ns;
    for (const std::string& notice : notices_of(output.timing)) notify(job_.inputs.paths[batch.input] + ": " + notice);
  }

  Tables keyed(Output& output) {
    const FileBatch& batch = *static_cast<const FileBatch*>(output.input.owner.get());
    const bool is_stream = batch.is_stream();
    const bool is_last = output.input.ends_stream;
    if (is_stream) note_stream(batch, output);
    hit_order_.add(detector_, output.input.batch);
    tally_.add(output.tables, batch.numbers, is_stream && !is_last);
    job_.on_progress(is_stream ? tally_.hits() : tally_.events(), batch.share_read, is_stream ? "hits" : "events");
    const Table keys = event_keys(batch);
    Tables tables = is_stream ? stream_keys_.keyed(std::move(output.tables), plan_->result, keys, is_last, key_memory_)
                              : with_keys(std::move(output.tables), plan_->result, keys, {}, key_memory_);
    for (const Column& label : batch.labels.columns) tables.tables.front().columns.push_back(label);
    return tables;
  }

  void write(Tables tables) {
    for (Table& table : tables.tables) {
      if (plan_->asked.contains(table.name)) output_.append_shared(std::make_shared<Table>(std::move(table)));
    }
  }

  const FileJob& job_;
  Pipeline& pipeline_;
  const Detector& detector_;
  std::shared_ptr<const Plan> plan_;
  io::Output output_;
  Tally tally_;
  StreamKeys stream_keys_;
  HitOrder hit_order_;
  TimeRange time_range_;
  Memory key_memory_ = std::make_shared<compute::RecycledMemory>(nullptr);
  std::size_t failures_before_;
  bool has_streams_ = false;
  std::vector<std::int64_t> origins_;
  std::vector<std::string> notices_;
};

}  // namespace

Tally reconstruct_files(const FileJob& job, Pipeline& pipeline) {
  if (pipeline.has_open_stream()) throw InputError("finish the stream that is being pushed before reading files");
  FileSource source(job.inputs, pipeline);
  FileSink sink(job, pipeline, source.is_of_points());
  pipeline.run(source, sink);
  return sink.commit(source);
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
