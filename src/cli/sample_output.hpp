#pragma once

#include <optional>

#include "cli/arguments.hpp"
#include "io/raw_writer.hpp"

namespace hitweave::cli {

/// Where `simulate` writes: tables, or for the VELO one of LHCb's formats.
class SampleOutput {
 public:
  /// `shape` has the sample's tables.
  SampleOutput(const Arguments& arguments, const Detector& detector, const Settings& settings, const Tables& shape);

  void append(const Tables& sample, std::int64_t first_event, std::int64_t events);
  void commit(const io::RunRecord& record);

 private:
  std::optional<io::Output> tables_;
  std::optional<io::RawOutput> raw_;
};

}  // namespace hitweave::cli
