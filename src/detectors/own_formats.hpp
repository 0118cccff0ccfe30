#pragma once

// The files of a detector's own experiment. Every detector reads and writes plain tables without any of this.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/claim.hpp"
#include "io/event_reader.hpp"

namespace hitweave {

struct Detector;

/// Where `simulate` writes.
class SampleWriter {
 public:
  virtual ~SampleWriter() = default;
  virtual void append(const Tables& sample, std::int64_t first_event, std::int64_t events) = 0;
  virtual void commit(io::RunRecord record) = 0;
};

/// Each function may be null. It gives null, or nothing, for a file that is none of its own.
struct OwnFormats {
  std::unique_ptr<io::EventSource> (*open_hits)(const Detector&, const io::Path&, const io::Reading&) = nullptr;

  /// The tables of `Detector::truth`. Where they lie in two files, `known_hits` may name the one with the hits.
  std::optional<Tables> (*read_truth)(const Detector&, const io::Path&, const io::Path& known_hits) = nullptr;

  std::unique_ptr<SampleWriter> (*write_sample)(const io::Path&, const io::Claim&, const Settings&,
                                                std::int64_t events) = nullptr;

  /// Adds the tables of the settings that name such files.
  void (*read_conditions)(Conditions&) = nullptr;

  /// Settings whose file may also hold the table of another setting.
  std::map<std::string, std::string> also_holds = {};
};

}  // namespace hitweave
