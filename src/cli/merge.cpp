#include <fmt/format.h>

#include <algorithm>

#include "api/detectors.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parts.hpp"
#include "core/keys.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {
namespace {

/// Makes the key `input` count among all the merged inputs.
void renumber_inputs(Table& piece, const Part& part, std::size_t n_inputs) {
  if (n_inputs == 1) return;
  if (piece.find("input") == nullptr)
    piece.columns.insert(piece.columns.begin() + 1, {"input", std::vector<std::int32_t>(piece.rows(), 0)});
  for (std::int32_t& input : piece["input"].values<std::int32_t>()) input += part.first_input;
}

/// The tracks and collisions of a stream's parts, which each count from 0, are numbered on.
class StreamNumbers {
 public:
  void begin(const Part& part, std::size_t index) {
    if (before_.size() > index) return;
    before_.push_back(part.continues_stream ? next_ : Counts{});
    next_ = before_.back();
  }

  void shift(Table& piece, std::size_t index, const std::string& group_column) {
    const Counts before = before_.at(index);
    for (Column& column : piece.columns) {
      const bool is_track = column.name() == "track";
      if ((!is_track && column.name() != group_column) || column.type() != Type::int64) continue;
      std::int64_t& next = is_track ? next_.tracks : next_.groups;
      for (std::int64_t& number : column.values<std::int64_t>())
        next = std::max(next, (number += is_track ? before.tracks : before.groups) + 1);
    }
  }

 private:
  struct Counts {
    std::int64_t tracks = 0, groups = 0;
  };
  std::vector<Counts> before_;
  Counts next_;
};

/// A stream has one row of `events`, with the sums of its parts'.
void add_counts(Table& events, Table more) {
  const std::size_t n_keys = events.find("input") != nullptr ? 2 : 1;
  more.columns.erase(more.columns.begin(), more.columns.begin() + static_cast<std::ptrdiff_t>(n_keys));
  for (Column& column : more.columns) column.append(events[column.name()], 0, 1);
  sum_into_one_row(more);
  for (Column& column : more.columns) events[column.name()] = column;
}

}  // namespace

MergeCounts merge_parts(const std::vector<std::string>& paths, const io::Path& target, bool gzip) {
  const MergePlan plan = plan_merge(paths);
  const Detector& detector = detector_named(plan.detector);
  for (const std::string& notice : plan.notices) say(notice);
  io::Output output(target, {{paths.begin(), paths.end()}, gzip});
  StreamNumbers numbers;
  MergeCounts counts;
  for (const ResultSpec& spec : detector.result) {
    const bool is_events = spec.nesting.parent.empty();
    Table held;
    const auto flush = [&] {
      if (held.columns.empty()) return;
      output.append(held);
      if (!is_events) return;
      counts.events += held.rows();
      counts.flagged += held.rows() - std::ranges::count(held["status"].values<std::uint32_t>(), 0);
    };
    for (std::size_t index = 0; index < plan.parts.size(); ++index) {
      const Part& part = plan.parts[index];
      if (!is_events) numbers.begin(part, index);
      const auto reader = io::open_table(part.path, spec.columns.name, {});
      for (bool more = true; more;) {
        stop_if_interrupted();
        Table piece = reader->shape();
        piece.name = spec.columns.name;
        more = reader->read(piece, 1 << 16) > 0;
        if (!more && !held.columns.empty()) break;
        renumber_inputs(piece, part, plan.n_inputs);
        if (!is_events) numbers.shift(piece, index, detector.stream.group_column);
        if (is_events && part.continues_stream && piece.rows() == 1 && held.rows() == 1) {
          add_counts(held, std::move(piece));
          continue;
        }
        flush();
        held = std::move(piece);
      }
    }
    flush();
  }
  output.commit(plan.record);
  return counts;
}

int merge(const Arguments& arguments) {
  catch_interrupts();
  const MergeCounts counts = merge_parts(arguments.inputs, arguments.output, arguments.gzip);
  say(fmt::format("merged {} events, {} flagged, from {} parts", counts.events, counts.flagged,
                  arguments.inputs.size()));
  return 0;
}

}  // namespace hitweave::cli
