#pragma once

#include <tbb/task_group.h>

#include <functional>
#include <map>

#include "flow/pipeline.hpp"
#include "io/event_reader.hpp"

namespace hitweave::flow {

struct FileInputs {
  std::vector<std::string> paths;
  io::EventRange events = {};
  std::size_t batch = 0;  ///< events, or hits of a stream; 0 leaves it to the source

  bool is_hashed = true;
  std::vector<std::string> known_hashes = {};  ///< of a part of a larger run, which has taken them already

  /// May be called on any thread.
  std::function<void(const std::string&)> on_notice = [](const std::string& /*notice*/) {};
};

/// What the `owner` of a file source's batch points to.
struct FileBatch : io::EventBatch {
  int input = 0;
  bool has_runs = false;
  double share_read = 0;
};

/// Files one after another. Other host threads hash them meanwhile.
class FileSource : public Source {
 public:
  FileSource(FileInputs inputs, Pipeline& pipeline);
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() noexcept override;

  std::optional<Input> next() override;
  [[nodiscard]] std::size_t most_in_flight() const override { return ring_.size(); }

  [[nodiscard]] bool has_runs() const { return has_runs_; }

  /// Whether the inputs are `Detector::points`, which decides the result's tables.
  bool is_of_points();

  /// After the last batch: the inputs' names, sizes and hashes, and how much of them was read.
  void describe_in(io::RunRecord& record);

 private:
  std::unique_ptr<io::EventSource> open(std::size_t index, io::EventRange range);
  void open_current();
  std::optional<Input> read();

  FileInputs inputs_;
  const Detector& detector_;
  HostThreads& threads_;
  io::Reading reading_;
  io::EventRange range_;
  Memory memory_;
  std::size_t max_events_, max_hits_, max_stream_hits_;
  std::vector<std::shared_ptr<FileBatch>> ring_;
  std::size_t turn_ = 0;

  std::string form_;
  bool has_runs_ = false;
  bool stream_is_open_ = false;
  std::size_t current_ = 0;
  std::unique_ptr<io::EventSource> reader_;
  std::vector<std::string> notices_;
  std::map<std::string, std::string> hashes_;
  tbb::task_group_context hashing_context_{tbb::task_group_context::isolated};
  tbb::task_group hashing_{hashing_context_};
};

}  // namespace hitweave::flow
