#include "flow/jobs/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/keys.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/parts.hpp"
#include "flow/jobs/tally.hpp"
#include "io/writer.hpp"

namespace hitweave::flow {
namespace {

/// Makes the key `input` count among all the merged inputs.
void renumber_inputs(Table& piece, const Part& part, std::size_t n_inputs) {
  if (n_inputs == 1) return;
  if (piece.find("input") == nullptr)
    piece.columns.insert(piece.columns.begin() + 1, {"input", std::vector<std::int32_t>(piece.rows(), 0)});
  for (std::int32_t& input : piece["input"].values<std::int32_t>()) input += part.first_input;
}

/// The rows and the groups of a stream's parts, which each count from 0, are numbered on.
class PartNumbers {
 public:
  explicit PartNumbers(const Detector& detector) : detector_(&detector) {}

  /// With each part's `events`, in order, before any other table.
  void count(const Part& part, std::size_t index, const Table& events) {
    if (rows_before_.size() == index) {
      if (!part.continues_stream) rows_.clear();
      rows_before_.push_back(rows_);
    }
    add_counts_of(events, 0, events.rows(), detector_->result, rows_);
  }

  void shift(Table& piece, const Part& part, std::size_t index) {
    const std::string& group_column = detector_->stream.group_column;
    if (groups_before_.size() == index) groups_before_.push_back(groups_ = part.continues_stream ? groups_ : 0);
    for (Column& column : piece.columns) {
      if (column.type() != Type::int64) continue;
      const bool is_group = column.name() == group_column;
      const std::int64_t before =
          is_group ? groups_before_[index] : rows_before_[index][counter_of(piece.name, column.name())];
      if (!is_group && before == 0) continue;
      for (std::int64_t& number : column.values<std::int64_t>()) {
        number += number >= 0 ? before : 0;
        if (is_group) groups_ = std::max(groups_, number + 1);
      }
    }
  }

 private:
  /// The column of `events` that counts the rows which this one names; empty if it names none.
  [[nodiscard]] std::string counter_of(std::string table, const std::string& column) const {
    const std::vector<ResultSpec>& specs = detector_->result;
    for (const StreamSpec::Reference& reference : detector_->stream.references) {
      if (reference.table == table && reference.column == column)
        return spec_of(specs, reference.target).nesting.count_column;
    }
    // The rows of a user's own table may belong to those of the detector's first table.
    if (std::ranges::none_of(specs, [&](const ResultSpec& spec) { return spec.columns.name == table; }))
      table = specs.at(1).columns.name;
    while (spec_of(specs, table).nesting.parent != "events") table = spec_of(specs, table).nesting.parent;
    const Nesting& nesting = spec_of(specs, table).nesting;
    return nesting.index_column == column ? nesting.count_column : "";
  }

  const Detector* detector_;
  std::vector<RowCounts> rows_before_;
  RowCounts rows_;
  std::vector<std::int64_t> groups_before_;
  std::int64_t groups_ = 0;
};

/// A stream has one row of `events`, with the sums of its parts'.
void add_counts(Table& events, Table more) {
  const std::size_t n_keys = events.find("input") != nullptr ? 2 : 1;
  more.columns.erase(more.columns.begin(), more.columns.begin() + static_cast<std::ptrdiff_t>(n_keys));
  for (Column& column : more.columns) column.append(events[column.name()], 0, 1);
  sum_into_one_row(more);
  for (Column& column : more.columns) events[column.name()] = column;
}

/// Checks that a part has all the rows that its record and its own counts claim.
class Completeness {
 public:
  Completeness(const Detector& detector, const Part& part) : detector_(&detector), part_(&part), claimed_(part.rows) {}

  void add(const Table& piece) {
    found_[piece.name] += static_cast<std::int64_t>(piece.rows());
    for (const ResultSpec& spec : detector_->result) {
      if (spec.nesting.parent != piece.name || piece.find(spec.nesting.count_column) == nullptr) continue;
      const Column& counts = piece[spec.nesting.count_column];
      std::int64_t& counted = counted_[spec.columns.name];
      for (std::size_t row = 0; row < piece.rows(); ++row) counted += counts.integer(row);
    }
  }

  void require_whole(const std::string& table) {
    for (const auto* expected : {&claimed_, &counted_}) {
      if (expected->contains(table) && expected->at(table) != found_[table])
        refuse(fmt::format("its table {} has {} rows of {}", table, found_[table], expected->at(table)));
    }
    const io::Path file = io::file_of_table(part_->path, table);
    if (file.extension() == ".csv" && std::ifstream(file).seekg(-1, std::ios::end).get() != '\n')
      refuse(fmt::format("its table {} ends within a row", table));
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{} is truncated or was edited: {}", part_->path.string(), cause));
  }

  const Detector* detector_;
  const Part* part_;
  std::map<std::string, std::int64_t> claimed_, counted_, found_;
};

io::Claim claim_of(const MergeJob& job, const Detector& detector, const MergePlan& plan) {
  const io::RunRecord& record = plan.record;
  io::Claim claim{job.is_one_run ? "reco" : "merge", {job.parts.begin(), job.parts.end()}, job.force, plan.tables};
  claim.inputs.insert(claim.inputs.end(), record.inputs.begin(), record.inputs.end());
  for (const auto& [key, value] : record.settings) {
    if (detector.files.contains(key)) claim.inputs.emplace_back(std::get<std::string>(value));
  }
  return claim;
}

/// The detector's tables in their order, and then those of a user's own steps.
std::vector<std::string> in_order(std::set<std::string> tables, const Detector& detector) {
  std::vector<std::string> names;
  for (const ResultSpec& spec : detector.result) {
    if (tables.erase(spec.columns.name) > 0) names.push_back(spec.columns.name);
  }
  names.insert(names.end(), tables.begin(), tables.end());
  return names;
}

}  // namespace

Merged merge_parts(const MergeJob& job) {
  const MergePlan plan = plan_merge(job.parts, job.is_one_run);
  const Detector& detector = detector_named(plan.record.detector);
  io::Output output(job.output, {claim_of(job, detector, plan), job.gzip});
  Merged counts{0, 0, plan.health, plan.record.notices};
  if (plan.gaps.empty()) {
    refuse_if_misread(plan.health);
  } else if (job.allows_gaps) {
    counts.notices.push_back("no part has " + listed(plan.gaps));
  } else {
    throw InputError(fmt::format("no part has {}. To merge without them, add --allow-gaps (allow_gaps=True in Python)",
                                 listed(plan.gaps)));
  }
  std::vector<Completeness> checks;
  checks.reserve(plan.parts.size());
  for (const Part& part : plan.parts) checks.emplace_back(detector, part);
  PartNumbers numbers(detector);
  for (const std::string& table : in_order(plan.tables, detector)) {
    const bool is_events = table == "events";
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
      const auto reader = io::open_table(part.path, table, {});
      for (bool more = true; more;) {
        stop_if_asked();
        Table piece = reader->shape();
        piece.name = table;
        more = reader->read(piece, 1 << 16) > 0;
        checks[index].add(piece);
        if (!more) checks[index].require_whole(piece.name);
        if (is_events) numbers.count(part, index, piece);
        if (!is_events) numbers.shift(piece, part, index);
        if (!more && !held.columns.empty()) break;
        renumber_inputs(piece, part, plan.record.inputs.size());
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

}  // namespace hitweave::flow
