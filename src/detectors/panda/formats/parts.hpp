#pragma once

// The trackers' own inputs, read side by side into the one table that the chain takes.

#include <array>
#include <memory>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::panda {

struct Part {
  const Detector* tracker;
  PartNames names;
  int first_channel, n_channels;

  /// An id that is out of range gets the last channel, which no straw has.
  [[nodiscard]] int channel_of(int straw) const {
    return first_channel + (straw >= 0 && straw < n_channels ? straw : n_channels - 1);
  }
};

const std::array<Part, 2>& parts();

struct PartInput {
  const Part* part;
  std::unique_ptr<io::EventSource> source;
};

/// What a source of several inputs says of them together.
class JoinedSource : public io::EventSource {
 public:
  [[nodiscard]] double share_read() const override { return inputs_.front().source->share_read(); }
  [[nodiscard]] std::vector<io::Path> files() const override;
  [[nodiscard]] std::string form() const override { return inputs_.front().source->form(); }
  [[nodiscard]] std::vector<std::string> notices() const override;

 protected:
  explicit JoinedSource(std::vector<PartInput> inputs) : inputs_(std::move(inputs)) {}

  std::vector<PartInput> inputs_;
  std::vector<io::Path> other_files_;
  std::vector<std::string> own_notices_;
};

std::unique_ptr<io::EventSource> join_events(std::vector<PartInput> inputs, const io::Reading& reading);

/// `candidates` is empty, or the file of the time-of-flight candidates.
std::unique_ptr<io::EventSource> join_streams(std::vector<PartInput> inputs, const io::Path& candidates,
                                              const io::Reading& reading);

/// For a folder with `ft/` or `stt/`, and for PandaRoot's files. Null for any other input.
std::unique_ptr<io::EventSource> open_parts(const Detector& detector, const io::Path& path, const io::Reading& reading);

}  // namespace hitweave::panda
