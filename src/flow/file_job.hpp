#pragma once

// Reconstruction from files to a file, in bounded memory: the work of `hitweave reco`.

#include <functional>
#include <string>
#include <vector>

#include "api/runner.hpp"
#include "flow/tally.hpp"
#include "io/event_reader.hpp"

namespace hitweave::flow {

struct FileJob {
  std::vector<std::string> inputs;
  io::Path output;
  io::EventRange events = {};
  std::size_t batch = 0;  ///< events, or hits of a stream; 0 leaves it to the job
  std::size_t memory_bytes = 0;
  bool gzip = false;
  bool force = false;
  bool is_part = false;                        ///< of a larger run, even if it has a whole file
  std::vector<io::Path> also_read = {};        ///< such as a settings file
  std::vector<std::string> input_hashes = {};  ///< if they are known already

  std::function<void(const std::string&)> on_notice = [](const std::string& /*notice*/) {};
  std::function<void(std::uint64_t count, double share, const char* unit)> on_progress = [](auto...) {};
};

/// An unhealthy run is written too; the tally has its health.
Tally reconstruct_files(const FileJob& job, Runner& runner);

/// What a user has to know to read the times of a stream's result.
std::vector<std::string> notices_of(const StreamTiming& timing);

}  // namespace hitweave::flow
