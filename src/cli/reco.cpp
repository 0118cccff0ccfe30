#include <fmt/format.h>
#include <malloc.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>

#include <array>
#include <optional>
#include <utility>

#include "api/detectors.hpp"
#include "api/inputs.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/tally.hpp"
#include "core/keys.hpp"
#include "core/text.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {
namespace {

/// One batch on its way from the input to the output.
struct Work {
  io::EventBatch batch;
  int input = 0;
  double share_read = 0;
  bool ends_stream = false;
  Tables result;
};

/// The inputs, one after another.
class Inputs {
 public:
  Inputs(const Arguments& arguments, const Detector& detector, Memory memory)
      : paths_(arguments.inputs), detector_(detector), range_(event_range_from(arguments)), memory_(std::move(memory)) {
    // A batch is bounded in hits too, so that memory does not depend on the file.
    constexpr std::size_t kHitsPerBatch = 1 << 20;
    constexpr std::size_t kMostHitsPerBatch = 1 << 23;
    max_events_ = arguments.batch > 0 ? arguments.batch : kHitsPerBatch / 8;
    max_hits_ = arguments.batch > 0 ? kMostHitsPerBatch : kHitsPerBatch;
    if (arguments.memory_bytes > 0) max_hits_ = std::min(max_hits_, arguments.memory_bytes / 1024 + 1);
    max_stream_hits_ = arguments.batch > 0 ? std::min(arguments.batch, max_hits_) : max_hits_;
    for (const std::string& path : paths_) {
      std::error_code cause;
      if (!std::filesystem::exists(std::filesystem::status(path, cause)))
        throw InputError(fmt::format("cannot read {}: {}", path, cause.message()));
    }
    open();
  }

  bool read(Work& work) {
    work.ends_stream = false;
    while (!reader_->read(work.batch, max_events_, reader_->is_stream() ? max_stream_hits_ : max_hits_, memory_)) {
      if (std::exchange(stream_is_open_, false)) {
        work.batch.numbers.push_back<std::int64_t>(0);
        work.ends_stream = true;
        break;
      }
      const std::uint64_t passed = reader_->events_passed();
      range_ = {range_.first - std::min(range_.first, passed), range_.last - passed};
      if (current_ + 1 == paths_.size() || range_.last == 0) return false;
      ++current_;
      open();
    }
    work.input = static_cast<int>(current_);
    work.share_read = (static_cast<double>(current_) + reader_->share_read()) / static_cast<double>(paths_.size());
    return true;
  }

 private:
  void open() {
    reader_ = open_input(detector_, paths_[current_], range_);
    stream_is_open_ = reader_->is_stream() && range_.first == 0 && range_.last > 0;
    if (current_ == 0) form_ = reader_->form();
    if (form_ != reader_->form()) {
      throw InputError(fmt::format("{} is {}, but {} is {}; reconstruct them apart", paths_.front(), form_,
                                   paths_[current_], reader_->form()));
    }
    for (const std::string& notice : reader_->notices()) say(notice);
  }

  const std::vector<std::string>& paths_;
  const Detector& detector_;
  io::EventRange range_;
  Memory memory_;
  std::size_t max_events_;
  std::size_t max_hits_;
  std::size_t max_stream_hits_;
  std::string form_;
  bool stream_is_open_ = false;
  std::size_t current_ = 0;
  std::unique_ptr<io::EventSource> reader_;
};

/// Event numbers often start again in each file, so with several inputs `input` is a key too.
Table event_keys(const Work& work, bool several_inputs) {
  Table keys{"", {work.batch.numbers}};
  if (several_inputs) keys.columns.emplace_back("input", std::vector<std::int32_t>(work.batch.events(), work.input));
  return keys;
}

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

std::string details_of(const Arguments& arguments, const Reconstructor& reconstructor) {
  const DeviceInfo& device = reconstructor.device();
  std::string details =
      fmt::format("backend = \"{}\"\ndevice = {}\n", name_of(device.backend), string_literal(device.name));
  if (device.backend == Backend::cpu) details += fmt::format("isa = \"{}\"\n", name_of(device.isa));
  details += fmt::format("inputs = [{}]\n", listed(arguments.inputs, string_literal));
  details += fmt::format("input_bytes = [{}]\n", listed(arguments.inputs, [](const std::string& path) {
                           std::error_code is_no_file;
                           const std::uintmax_t bytes = std::filesystem::file_size(path, is_no_file);
                           return std::to_string(is_no_file ? 0 : bytes);
                         }));
  if (!arguments.event_range.empty()) details += fmt::format("events = {}\n", string_literal(arguments.event_range));
  return details;
}

}  // namespace

Tally reconstruct_files(const Arguments& arguments, const Conditions& conditions, Reconstructor& reconstructor) {
  const Detector& detector = detector_named(arguments.detector);
  Inputs inputs(arguments, detector, reconstructor.input_memory());
  io::Output output(arguments.output, {files_read(arguments, detector, conditions.settings), arguments.gzip});
  const bool several_inputs = arguments.inputs.size() > 1;
  Tally tally(detector);
  StreamKeys stream_keys;
  Progress progress;
  std::array<Work, 3> in_flight;
  std::size_t turn = 0;
  const auto read = [&](tbb::flow_control& flow) {
    stop_if_interrupted();
    Work* work = &in_flight[turn++ % in_flight.size()];
    if (!inputs.read(*work)) flow.stop();
    return work;
  };
  const auto reconstruct = [&](Work* work) {
    const bool is_stream = work->batch.is_stream();
    const Tables& result = !is_stream          ? reconstructor.run(work->batch.view())
                           : work->ends_stream ? reconstructor.finish()
                                               : reconstructor.push(work->batch.view().columns);
    tally.add(result, work->batch.numbers, is_stream && !work->ends_stream);
    tally.check(false);
    progress.update(is_stream ? tally.hits() : tally.events(), work->share_read, is_stream ? "hits" : "events");
    const Table keys = event_keys(*work, several_inputs);
    work->result = is_stream ? stream_keys.keyed(result, detector, keys, work->ends_stream, std::move(work->result))
                             : with_keys(result, detector.result, keys, {}, std::move(work->result));
    for (const Column& label : work->batch.labels.columns) work->result.tables.front().columns.push_back(label);
    return work;
  };
  const auto write = [&](Work* work) {
    for (const Table& table : work->result.tables) output.append(table);
  };
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(in_flight.size(), tbb::make_filter<void, Work*>(kInOrder, read) &
                                               tbb::make_filter<Work*, Work*>(kInOrder, reconstruct) &
                                               tbb::make_filter<Work*, void>(kInOrder, write));
  if (tally.events() == 0) {
    Tables empty;
    for (const ResultSpec& spec : detector.result) empty.tables.push_back(spec.columns);
    for (const Table& table : with_keys(empty, detector.result, event_keys({}, several_inputs)).tables)
      output.append(table);
  }
  tally.check(true);
  stop_if_interrupted();
  output.commit(run_record("reco", detector, conditions.settings, details_of(arguments, reconstructor)));
  return tally;
}

int reco(const Arguments& arguments) {
#if defined(M_MMAP_THRESHOLD)
  // Left to itself glibc moves the batches' columns onto its heap, which then fragments and grows with the file.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  const Detector& detector = detector_named(arguments.detector);
  const Conditions conditions = conditions_from(arguments, detector);
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    arguments.threads > 0 ? arguments.threads : tbb::info::default_concurrency());
  Reconstructor reconstructor(detector.name, conditions, options_from(arguments));
  catch_interrupts();
  say("using " + describe(reconstructor));
  const Progress clock;
  const Tally tally = reconstruct_files(arguments, conditions, reconstructor);
  tally.report(clock.seconds());
  return arguments.strict && tally.flagged() > 0 ? 1 : 0;
}

}  // namespace hitweave::cli
