#include "flow/job_inputs.hpp"

#include <fmt/format.h>

#include <utility>

#include "api/inputs.hpp"
#include "core/stop.hpp"
#include "io/hashes.hpp"

namespace hitweave::flow {

JobInputs::JobInputs(const FileJob& job, const Runner& runner)
    : job_(job),
      detector_(runner.detector()),
      groups_rows_(runner.conditions().settings.flag("input.group_rows")),
      range_(job.events),
      memory_(runner.device().host_memory()) {
  // A batch is bounded in hits too, so that memory does not depend on the file.
  constexpr std::size_t kHitsPerBatch = 1 << 20;
  constexpr std::size_t kMostHitsPerBatch = 1 << 23;
  max_events_ = job.batch > 0 ? job.batch : kHitsPerBatch / 8;
  max_hits_ = job.batch > 0 ? kMostHitsPerBatch : kHitsPerBatch;
  if (job.memory_bytes > 0) max_hits_ = std::min(max_hits_, job.memory_bytes / 1024 + 1);
  max_stream_hits_ = job.batch > 0 ? std::min(job.batch, max_hits_) : max_hits_;
}

JobInputs::~JobInputs() {
  hashing_.cancel();
  try {
    hashing_.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the job has failed for another reason already
  }
}

std::unique_ptr<io::EventSource> JobInputs::open(std::size_t index, io::EventRange range) {
  std::unique_ptr<io::EventSource> source = open_input(detector_, job_.inputs[index], range, groups_rows_);
  if (const auto [entry, is_new] = hashes_.try_emplace(job_.inputs[index]); is_new && job_.input_hashes.empty())
    hashing_.run(stoppable([hash = &entry->second, files = source->files()] { *hash = io::hash_of_files(files); }));
  return source;
}

void JobInputs::open_current() {
  reader_ = open(current_, range_);
  stream_is_open_ = reader_->is_stream() && range_.first == 0 && range_.last > 0;
  const std::string form = reader_->form() + (reader_->has_runs() ? " with a column run" : "");
  if (current_ == 0) {
    form_ = form;
    has_runs_ = reader_->has_runs();
  }
  if (form_ != form) {
    throw InputError(fmt::format("{} is {}, but {} is {}; reconstruct them apart", job_.inputs.front(), form_,
                                 job_.inputs[current_], form));
  }
  for (const std::string& notice : reader_->notices()) job_.on_notice(notices_.emplace_back(notice));
}

bool JobInputs::read(InputBatch& batch) {
  if (!reader_) open_current();
  batch.ends_stream = false;
  while (!reader_->read(batch, max_events_, reader_->is_stream() ? max_stream_hits_ : max_hits_, memory_)) {
    if (std::exchange(stream_is_open_, false)) {
      batch.numbers.push_back<std::int64_t>(0);
      batch.ends_stream = true;
      break;
    }
    const std::uint64_t passed = reader_->events_passed();
    range_ = {range_.first - std::min(range_.first, passed), range_.last - std::min(range_.last, passed)};
    if (current_ + 1 == job_.inputs.size() || range_.last == 0) return false;
    ++current_;
    open_current();
  }
  batch.input = static_cast<int>(current_);
  batch.share_read = (static_cast<double>(current_) + reader_->share_read()) / static_cast<double>(job_.inputs.size());
  return true;
}

void JobInputs::describe_in(io::RunRecord& record) {
  record.events = job_.events.text();
  if (!job_.events.is_open_ended()) record.reaches_end = current_ + 1 == job_.inputs.size() && !reader_->has_more();
  for (std::size_t index = current_ + 1; index < job_.inputs.size(); ++index) open(index, {0, 0});
  hashing_.wait();
  record.inputs = job_.inputs;
  record.input_hashes = job_.input_hashes;
  for (const std::string& path : job_.inputs) {
    std::error_code is_no_file;
    const std::uintmax_t bytes = std::filesystem::file_size(path, is_no_file);
    record.input_bytes.push_back(is_no_file ? 0 : static_cast<std::int64_t>(bytes));
    if (job_.input_hashes.empty()) record.input_hashes.push_back(hashes_.at(path));
  }
  record.notices.insert(record.notices.begin(), notices_.begin(), notices_.end());
}

}  // namespace hitweave::flow
