#pragma once

#include <tbb/task_group.h>

#include <map>

#include "flow/file_job.hpp"

namespace hitweave::flow {

struct InputBatch : io::EventBatch {
  int input = 0;
  double share_read = 0;
  bool ends_stream = false;  ///< it has no hits, and only marks that
};

/// A job's inputs, one after another. Other threads of the caller's arena hash them meanwhile.
class JobInputs {
 public:
  JobInputs(const FileJob& job, const Runner& runner);
  JobInputs(const JobInputs&) = delete;
  JobInputs& operator=(const JobInputs&) = delete;
  ~JobInputs();

  bool read(InputBatch& batch);

  [[nodiscard]] bool has_runs() const { return has_runs_; }

  /// After the last `read`: the inputs' names, sizes and hashes, and how much of them was read.
  void describe_in(io::RunRecord& record);

 private:
  std::unique_ptr<io::EventSource> open(std::size_t index, io::EventRange range);
  void open_current();

  const FileJob& job_;
  const Detector& detector_;
  bool groups_rows_;
  io::EventRange range_;
  Memory memory_;
  std::size_t max_events_, max_hits_, max_stream_hits_;
  std::string form_;
  bool has_runs_ = false;
  bool stream_is_open_ = false;
  std::size_t current_ = 0;
  std::unique_ptr<io::EventSource> reader_;
  std::vector<std::string> notices_;
  std::map<std::string, std::string> hashes_;
  tbb::task_group hashing_;
};

}  // namespace hitweave::flow
