#include "flow/jobs/parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "detectors/registry.hpp"
#include "flow/jobs/condition_layers.hpp"
#include "io/hashes.hpp"

namespace hitweave::flow {
namespace {

constexpr const char* kFrom = "stream.from_ns";
constexpr const char* kTo = "stream.to_ns";

struct PartRecord {
  std::string path;
  io::RunRecord record;
  io::EventRange events;
  Settings settings;
  std::map<std::string, Type> columns = {};  // of `events` and the next table; empty if there is no event
  bool is_stream = false;
  int first_input = 0;

  [[nodiscard]] double time(const char* key) const { return is_stream ? settings.number(key) : 0; }

  /// Version 0.1 wrote none.
  [[nodiscard]] bool has_hashes() const { return record.input_hashes.size() == record.inputs.size(); }
};

PartRecord read_part(const std::string& path) {
  if (!std::filesystem::exists(path)) throw InputError(fmt::format("there is no {}", path));
  const io::RunRecord record = io::read_run_record(path).value_or(io::RunRecord());
  if (record.command != "reco" || record.inputs.empty())
    throw InputError(fmt::format("{} is no result of `hitweave reco`", path));
  const Detector& detector = detector_named(record.detector);
  ConditionLayers layers(detector);
  layers.apply(record, path);
  PartRecord part{path, record, io::EventRange::from(record.events), layers.given().settings};
  part.columns = record.column_types(detector.result.at(1).columns.name);
  part.is_stream = record.is_stream.value_or(part.columns.contains("track") && part.columns["track"] == Type::int64);
  part.columns.merge(record.column_types("events"));
  part.columns.erase("input");
  const auto events = io::open_table(path, "events", {io::event_column()});
  if (Table first = events->shape(); events->read(first, 1) == 0) part.columns.clear();
  return part;
}

bool use_the_same_table(const PartRecord& a, const PartRecord& b, const std::string& key) {
  if (a.has_hashes() && b.has_hashes()) {
    const auto hash_in = [&](const PartRecord& own) {
      return own.record.table_hashes.contains(key) ? own.record.table_hashes.at(key) : "";
    };
    return hash_in(a) == hash_in(b);
  }
  // Without recorded hashes the files' contents are compared, because each job may have had its own copy. If the files
  // are gone, their names are compared.
  const std::array<io::Path, 2> files{a.settings.text(key), b.settings.text(key)};
  if (files[0] == files[1] || !exists(files[0]) || !exists(files[1])) return files[0].filename() == files[1].filename();
  return io::hash_of_files({files.data(), 1}) == io::hash_of_files({files.data() + 1, 1});
}

/// Adds to `first` what only `other` has learnt from its hits.
void require_alike(PartRecord& first, const PartRecord& other) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(fmt::format("{} and {} differ in {}", first.path, other.path, what));
  };
  if (first.record.detector != other.record.detector) refuse("their detector");
  if (first.record.table_names() != other.record.table_names()) refuse("their tables");
  if (!other.columns.empty() && first.columns != other.columns) refuse("their columns");
  const Detector& detector = detector_named(first.record.detector);
  for (const Setting& theirs : other.settings.all()) {
    const std::string& key = theirs.key;
    const Setting& ours = first.settings.at(key);
    const bool is_learnt =
        !ours.has_default && detector.learning.learn != nullptr && !(ours.is_stated && theirs.is_stated);
    if (is_learnt && theirs.is_stated) first.settings.set(key, theirs.value);
    if (is_learnt || !ours.replaces.empty() || key == kFrom || key == kTo) continue;
    if (detector.files.contains(key) ? !use_the_same_table(first, other, key) : ours.value != theirs.value) refuse(key);
  }
}

/// Gives each part the place of its inputs, and lists them all in `merged`.
void place_inputs(std::vector<PartRecord>& parts, bool names_count, io::RunRecord& merged) {
  const bool by_content = std::ranges::all_of(parts, &PartRecord::has_hashes);
  std::map<std::vector<std::string>, int> places;
  std::map<std::string, std::string> users;
  for (PartRecord& part : parts) {
    const io::RunRecord& own = part.record;
    std::vector<std::string> ids;
    for (std::size_t i = 0; i < own.inputs.size(); ++i) {
      // Files without events are all alike, and a pipe has no hash. Jobs in folders of their own often give different
      // files one name, so the size counts too.
      const std::string hash = by_content ? own.input_hashes[i] : "";
      const bool needs_name = names_count || hash.empty() || (part.columns.empty() && own.events.empty());
      std::error_code is_gone;
      const io::Path name = std::filesystem::weakly_canonical(std::filesystem::absolute(own.inputs[i]), is_gone) / "";
      ids.push_back(needs_name ? fmt::format("{} {} {}", hash, own.input_bytes[i], name.string()) : hash);
    }
    const auto [place, is_new] = places.try_emplace(ids, static_cast<int>(merged.inputs.size()));
    part.first_input = place->second;
    for (std::size_t i = 0; is_new && i < ids.size(); ++i) {
      const auto [user, is_first] = users.try_emplace(ids[i], part.path);
      if (!is_first && user->second != part.path) {
        throw InputError(fmt::format("{} and {} both read {}, beside different other inputs", user->second, part.path,
                                     own.inputs[i]));
      }
      merged.inputs.push_back(own.inputs[i]);
      merged.input_bytes.push_back(own.input_bytes[i]);
      if (by_content) merged.input_hashes.push_back(own.input_hashes[i]);
      merged.time_origins_ns.push_back(i < own.time_origins_ns.size() ? own.time_origins_ns[i] : 0);
    }
  }
  if (std::ranges::count(merged.time_origins_ns, 0) == std::ssize(merged.inputs)) merged.time_origins_ns.clear();
}

bool continues_stream(const PartRecord& before, const PartRecord& after) {
  return before.first_input == after.first_input && after.is_stream && after.events.first == before.events.first;
}

template <class Bound>
std::string gap_in(const PartRecord& part, std::string_view unit, Bound from, Bound to) {
  return fmt::format("the {} {}:{} of {}", unit, from, to, part.record.inputs.front());
}

/// Empty if they meet.
template <class Number>
std::string gap_between(const PartRecord& before, const PartRecord& after, std::string_view unit, Number end,
                        Number begin) {
  if (begin < end) {
    const std::string& name = after.record.inputs.front();
    const std::string& other = before.record.inputs.front();
    throw InputError(fmt::format("{} and {} both have the {} of {} from {} on{}", before.path, after.path, unit, name,
                                 begin, name == other ? "" : fmt::format("; {} is the same input", other)));
  }
  return begin > end && before.record.reaches_end != true ? gap_in(after, unit, end, begin) : "";
}

std::string gap_before(const PartRecord& first) {
  if (first.events.first > 0) return gap_in<std::uint64_t>(first, "events", 0, first.events.first);
  return first.record.reaches_start == false
             ? gap_in<std::string>(first, "times", "", fmt::format("{}", first.time(kFrom)))
             : "";
}

std::string gap_after(const PartRecord& last) {
  if (last.record.reaches_end != false) return "";
  return last.events.is_open_ended() ? gap_in<std::string>(last, "times", fmt::format("{}", last.time(kTo)), "")
                                     : gap_in<std::string>(last, "events", std::to_string(last.events.last), "");
}

/// Gaps at the ends of one input show in the merged record's range, so that a later merge can fill them.
void find_gaps(const std::vector<PartRecord>& parts, MergePlan& plan) {
  const bool is_one_input = parts.back().first_input == 0;
  const auto add = [&](const std::string& gap, bool is_in_range) {
    if (gap.empty()) return;
    plan.gaps.push_back(gap);
    if (!is_in_range) plan.record.missing.push_back(gap);
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const PartRecord& own = parts[i];
    if (i == 0 || parts[i - 1].first_input != own.first_input) {
      add(gap_before(own), is_one_input);
    } else if (const PartRecord& before = parts[i - 1]; continues_stream(before, own)) {
      if (own.record.inputs.size() > 1)
        throw InputError(own.path + " has several streams, which cannot be cut by time");
      add(gap_between(before, own, "times", before.time(kTo), own.time(kFrom)), false);
    } else {
      add(gap_between(before, own, "events", before.events.last, own.events.first), false);
    }
    for (const std::string& gap : own.record.missing) add(gap, false);
    if (i + 1 == parts.size() || parts[i + 1].first_input != own.first_input) add(gap_after(own), is_one_input);
  }
  if (!is_one_input) return;
  plan.record.events = io::EventRange{parts.front().events.first, parts.back().events.last}.text();
  plan.record.reaches_start = parts.front().record.reaches_start;
  plan.record.reaches_end = parts.back().record.reaches_end;
}

}  // namespace

MergePlan plan_merge(const std::vector<std::string>& paths, bool names_count) {
  if (paths.empty()) throw InputError("there are no parts to merge");
  std::vector<PartRecord> parts;
  parts.reserve(paths.size());
  for (const std::string& path : paths) parts.push_back(read_part(path));
  PartRecord model = *std::ranges::max_element(parts, {}, [](const PartRecord& own) { return !own.columns.empty(); });
  for (const PartRecord& own : parts) require_alike(model, own);

  MergePlan plan;
  io::RunRecord& merged = plan.record;
  place_inputs(parts, names_count, merged);
  std::ranges::stable_sort(parts, {}, [](const PartRecord& own) {
    return std::tuple(own.first_input, own.events.first, own.events.last, own.time(kFrom));
  });
  find_gaps(parts, plan);

  HealthMonitor monitor(model.record.detector, model.settings);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const PartRecord& own = parts[i];
    monitor.add(own.record.health_counts);
    for (const std::string& notice : own.record.notices) {
      if (std::ranges::count(merged.notices, notice) == 0) merged.notices.push_back(notice);
    }
    if (own.columns.empty() && !(model.columns.empty() && i == 0)) continue;
    if (plan.parts.empty()) merged.hit_order = own.record.hit_order;
    plan.parts.push_back({own.path, own.first_input, i > 0 && continues_stream(parts[i - 1], own), own.record.rows});
  }
  if (std::ranges::none_of(parts, [](const PartRecord& own) { return own.record.verdict.empty(); })) {
    merged.set_health(monitor);
    plan.health = monitor.health();
  }

  plan.tables = model.record.table_names();
  if (model.is_stream) {
    merged.is_stream = true;
    model.settings.set(kFrom, parts.front().settings.number(kFrom));
    model.settings.set(kTo, parts.back().settings.number(kTo));
  }
  merged.command = "reco";
  merged.detector = model.record.detector;
  merged.settings = record_of("reco", detector_named(merged.detector), {model.settings, {}}).settings;
  merged.table_hashes = model.record.table_hashes;
  merged.parts = paths;
  return plan;
}

}  // namespace hitweave::flow
