#pragma once

#include <set>
#include <string>

#include "detectors/own_formats.hpp"
#include "io/writer.hpp"

namespace hitweave {

/// Writes those tables of a sample that the output has claimed.
class TableSample : public SampleWriter {
 public:
  TableSample(const io::Path& path, const io::OutputOptions& options)
      : output_(path, options), claimed_(options.claim.tables) {}

  void append(const Tables& sample, std::int64_t /*first_event*/, std::int64_t /*events*/) override {
    for (const Table& table : sample.tables) {
      if (claimed_.contains(table.name)) output_.append(table);
    }
  }
  void commit(io::RunRecord record) override { output_.commit(std::move(record)); }

 private:
  io::Output output_;
  std::set<std::string> claimed_;
};

}  // namespace hitweave
