#include "flow/jobs/file_source.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/stop.hpp"
#include "flow/jobs/inputs.hpp"
#include "io/hashes.hpp"

namespace hitweave::flow {

FileSource::FileSource(FileInputs inputs, Pipeline& pipeline)
    : inputs_(std::move(inputs)),
      detector_(pipeline.detector()),
      threads_(pipeline.host_threads()),
      reading_(reading_for(pipeline.conditions().settings, {})),
      range_(inputs_.events),
      memory_(pipeline.host_memory()),
      // A GPU's first batch takes long, and reading should not stop for it.
      ring_(pipeline.devices().front().is_gpu ? 6 + pipeline.devices().size() : 3) {
  if (inputs_.paths.empty()) throw InputError("there are no inputs");
  for (const std::string& path : inputs_.paths) io::require_existing(path);
  // A batch is bounded in hits too, so that memory does not depend on the file.
  constexpr std::size_t kHitsPerBatch = 1 << 20;
  constexpr std::size_t kMostHitsPerBatch = 1 << 23;
  max_events_ = inputs_.batch > 0 ? inputs_.batch : kHitsPerBatch / 8;
  max_hits_ = inputs_.batch > 0 ? kMostHitsPerBatch : kHitsPerBatch;
  if (const std::size_t cap = pipeline.options().memory_bytes; cap > 0) max_hits_ = std::min(max_hits_, cap / 1024 + 1);
  max_stream_hits_ = inputs_.batch > 0 ? std::min(inputs_.batch, max_hits_) : max_hits_;
}

FileSource::~FileSource() noexcept {
  hashing_.cancel();
  try {
    threads_.arena().execute([this] { hashing_.wait(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the job has failed for another reason already
  }
}

std::unique_ptr<io::EventSource> FileSource::open(std::size_t index, io::EventRange range) {
  reading_.range = range;
  std::unique_ptr<io::EventSource> source = open_input(detector_, inputs_.paths[index], reading_);
  const auto [entry, is_new] = hashes_.try_emplace(inputs_.paths[index]);
  if (is_new && inputs_.is_hashed && inputs_.known_hashes.empty())
    hashing_.run(stoppable([hash = &entry->second, files = source->files()] { *hash = io::hash_of_files(files); }));
  return source;
}

void FileSource::open_current() {
  reader_ = open(current_, range_);
  stream_is_open_ = reader_->is_stream() && range_.first == 0 && range_.last > 0;
  const std::string form =
      (is_of_points() ? "a table of positions" : reader_->form()) + (reader_->has_runs() ? " with a column run" : "");
  if (current_ == 0) {
    form_ = form;
    has_runs_ = reader_->has_runs();
  }
  if (form_ != form) {
    throw InputError(fmt::format("{} is {}, but {} is {}; reconstruct them apart", inputs_.paths.front(), form_,
                                 inputs_.paths[current_], form));
  }
  for (const std::string& notice : reader_->notices()) inputs_.on_notice(notices_.emplace_back(notice));
}

bool FileSource::is_of_points() {
  const Schema& points = detector_.points.hits;
  if (points.empty()) return false;
  if (!reader_) threads_.run([this] { open_current(); });
  return reader_->has_column(points.front().name);
}

std::optional<Input> FileSource::read() {
  if (!reader_) open_current();
  // The batch that was here before has been through the sink, which may have kept it.
  std::shared_ptr<FileBatch>& batch = ring_[turn_++ % ring_.size()];
  if (batch.use_count() != 1) batch = std::make_shared<FileBatch>();
  bool ends_stream = false;
  while (!reader_->read(*batch, max_events_, reader_->is_stream() ? max_stream_hits_ : max_hits_, memory_)) {
    ends_stream = std::exchange(stream_is_open_, false);
    if (ends_stream) {
      batch->numbers.push_back<std::int64_t>(0);
      break;
    }
    const std::uint64_t passed = reader_->events_passed();
    range_ = {range_.first - std::min(range_.first, passed), range_.last - std::min(range_.last, passed)};
    if (current_ + 1 == inputs_.paths.size() || range_.last == 0) return std::nullopt;
    ++current_;
    open_current();
  }
  batch->input = static_cast<int>(current_);
  batch->has_runs = has_runs_;
  batch->share_read =
      (static_cast<double>(current_) + reader_->share_read()) / static_cast<double>(inputs_.paths.size());
  return Input{ends_stream ? Batch{} : batch->view(), batch, ends_stream};
}

std::optional<Input> FileSource::next() {
  return threads_.run([this] { return read(); });
}

void FileSource::describe_in(io::RunRecord& record) {
  const std::vector<std::string>& paths = inputs_.paths;
  record.events = inputs_.events.text();
  threads_.run([&] {
    if (!inputs_.events.is_open_ended()) record.reaches_end = current_ + 1 == paths.size() && !reader_->has_more();
    // Only a reader knows which files of a folder are its input.
    for (std::size_t index = current_ + 1; index < paths.size(); ++index) open(index, {0, 0});
    hashing_.wait();
  });
  record.inputs = paths;
  record.input_hashes = inputs_.known_hashes;
  for (const std::string& path : paths) {
    std::error_code is_no_file;
    const std::uintmax_t bytes = std::filesystem::file_size(path, is_no_file);
    record.input_bytes.push_back(is_no_file ? 0 : static_cast<std::int64_t>(bytes));
    if (inputs_.known_hashes.empty()) record.input_hashes.push_back(hashes_.at(path));
  }
  record.notices.insert(record.notices.begin(), notices_.begin(), notices_.end());
}

}  // namespace hitweave::flow
