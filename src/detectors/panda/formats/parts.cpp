#include "detectors/panda/formats/parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "detectors/ft/detector.hpp"
#include "detectors/open_input.hpp"
#include "detectors/stt/detector.hpp"
#include "hitweave/panda.hpp"

namespace hitweave::panda {
namespace {

namespace fs = std::filesystem;

void refuse_lone_tracker(const io::Path& folder) {
  constexpr auto kOptional = ColumnSpec::Need::optional;
  const Table shape =
      io::open_table(folder, "hits", {{"channel", Type::int32, kOptional}, {"straw", Type::int32, kOptional}})->shape();
  if (shape.find("straw") == nullptr || shape.find("channel") != nullptr) return;
  throw InputError(fmt::format(
      "{} has one tracker's hits, and does not say whose. Give panda a folder that has it under the name ft or stt",
      folder.string()));
}

}  // namespace

const std::array<Part, 2>& parts() {
  static const std::array both{Part{&ft::detector(), {"ft"}, 0, kFirstSttChannel},
                               Part{&stt::detector(), {"stt"}, kFirstSttChannel, kCandidateChannel - kFirstSttChannel}};
  return both;
}

std::vector<io::Path> JoinedSource::files() const {
  std::vector<io::Path> all;
  for (const PartInput& input : inputs_) {
    for (const io::Path& file : input.source->files()) {
      if (std::ranges::count(all, file) == 0) all.push_back(file);
    }
  }
  all.insert(all.end(), other_files_.begin(), other_files_.end());
  return all;
}

std::vector<std::string> JoinedSource::notices() const {
  std::vector<std::string> all = own_notices_;
  for (const PartInput& input : inputs_) {
    for (const std::string& notice : input.source->notices()) all.push_back(notice);
  }
  return all;
}

std::unique_ptr<io::EventSource> open_parts(const Detector& /*detector*/, const io::Path& path,
                                            const io::Reading& reading) {
  io::require_existing(path);
  io::Reading whole = reading;
  whole.range = {};
  const bool is_folder = fs::is_directory(path);
  std::vector<PartInput> inputs;
  for (const Part& part : parts()) {
    const Detector& tracker = *part.tracker;
    if (is_folder && fs::is_directory(path / tracker.name)) {
      inputs.push_back({&part, open_input(tracker, path / tracker.name, whole)});
    } else if (auto own = is_folder ? nullptr : tracker.formats.open_hits(tracker, path, whole)) {
      inputs.push_back({&part, std::move(own)});
    }
  }
  if (inputs.empty() && is_folder && io::table_in_folder(path, "hits").empty())
    throw InputError(
        fmt::format("{} has no folder ft or stt, and no hits.csv with the channels of both", path.string()));
  if (inputs.empty() && is_folder) refuse_lone_tracker(path);
  if (inputs.empty()) return nullptr;

  const io::EventSource& first = *inputs.front().source;
  const io::EventSource& last = *inputs.back().source;
  if (first.is_stream() != last.is_stream() || first.has_runs() != last.has_runs()) {
    throw InputError(fmt::format("in {}, one tracker's hits {} and the other's do not", path.string(),
                                 first.is_stream() != last.is_stream() ? "have events" : "have a column run"));
  }
  const io::Path candidates = is_folder ? io::table_in_folder(path, "t0_candidates") : io::Path();
  return first.is_stream() ? join_streams(std::move(inputs), candidates, reading)
                           : join_events(std::move(inputs), reading);
}

}  // namespace hitweave::panda
