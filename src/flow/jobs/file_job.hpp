#pragma once

// Reconstruction from files to a file, in bounded memory: the work of `hitweave reco`.

#include <functional>
#include <string>
#include <vector>

#include "flow/jobs/file_source.hpp"
#include "flow/jobs/tally.hpp"

namespace hitweave::flow {

struct FileJob {
  FileInputs inputs;
  io::Path output;
  bool gzip = false;
  bool force = false;
  std::vector<io::Path> also_read = {};  ///< such as a settings file

  std::function<void(std::uint64_t count, double share, const char* unit)> on_progress = [](auto...) {};
};

/// An unhealthy run is written too; the tally has its health.
Tally reconstruct_files(const FileJob& job, Pipeline& pipeline);

/// What a user has to know to read the times of a stream's result.
std::vector<std::string> notices_of(const StreamTiming& timing);

}  // namespace hitweave::flow
