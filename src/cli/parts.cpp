#include "cli/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/detectors.hpp"
#include "cli/arguments.hpp"
#include "core/text.hpp"
#include "core/toml.hpp"
#include "io/run_record.hpp"

namespace hitweave::cli {
namespace {

constexpr const char* kFrom = "stream.from_ns";
constexpr const char* kTo = "stream.to_ns";

/// Jobs in folders of their own often give different files one name, so the size counts too.
using InputId = std::pair<std::string, std::int64_t>;

struct Record {
  std::string path, detector;
  std::vector<InputId> inputs;
  io::EventRange events;
  Settings settings;
  std::map<std::string, Type> columns;  // of `events` and the next table; empty if there is no event
  bool is_stream = false;
  int first_input = 0;

  [[nodiscard]] double time(const char* key) const { return is_stream ? settings.number(key) : 0; }
};

Record read_record(const std::string& path) {
  if (!std::filesystem::exists(path)) throw InputError(fmt::format("there is no {}", path));
  const std::string text = io::read_run_record(path);
  const toml::table document = parse_toml(text, path);
  const toml::array* inputs = document["inputs"].as_array();
  if (document["command"].value<std::string>() != "reco" || inputs == nullptr)
    throw InputError(fmt::format("{} is no result of `hitweave reco`", path));
  const Detector& detector = detector_named(document["detector"].value_or(std::string()));
  Arguments arguments;
  arguments.event_range = document["events"].value_or(std::string());
  Record record{path, detector.name, {}, event_range_from(arguments), settings_from({}, detector, text), {}};
  for (std::size_t i = 0; i < inputs->size(); ++i)
    record.inputs.emplace_back(inputs->at(i).value_or(std::string()),
                               document["input_bytes"][i].value_or(std::int64_t{0}));
  record.columns = io::column_types(text, detector.result.at(1).columns.name);
  record.is_stream = record.columns.contains("track") && record.columns["track"] == Type::int64;
  record.columns.merge(io::column_types(text, "events"));
  record.columns.erase("input");
  const auto events = io::open_table(path, "events", {io::event_column()});
  if (Table first = events->shape(); events->read(first, 1) == 0) record.columns.clear();
  return record;
}

void require_alike(const Record& first, const Record& other) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(fmt::format("{} and {} differ in {}", first.path, other.path, what));
  };
  if (first.detector != other.detector) refuse("their detector");
  if (!other.columns.empty() && first.columns != other.columns) refuse("their columns");
  const Detector& detector = detector_named(first.detector);
  for (std::size_t i = 0; i < first.settings.all().size(); ++i) {
    const std::string& key = first.settings.all()[i].key;
    // Each job may have had its own copy of a file.
    const auto file_of = [&](const Record& own) { return io::Path(own.settings.text(key)).filename(); };
    const bool agree = detector.files.contains(key) ? file_of(first) == file_of(other)
                                                    : first.settings.all()[i].value == other.settings.all()[i].value;
    if (!agree && key != kFrom && key != kTo) refuse(key);
  }
}

/// Gives each record the place of its inputs, and returns them all.
std::vector<InputId> place_inputs(std::vector<Record>& records) {
  std::vector<InputId> all;
  std::map<std::vector<InputId>, int> places;
  std::map<InputId, std::string> users;
  for (Record& record : records) {
    const auto [place, is_new] = places.try_emplace(record.inputs, static_cast<int>(all.size()));
    record.first_input = place->second;
    if (!is_new) continue;
    for (const InputId& input : record.inputs) {
      const auto [user, is_first] = users.try_emplace(input, record.path);
      if (!is_first && user->second != record.path) {
        throw InputError(fmt::format("{} and {} both read {}, beside different other inputs", user->second, record.path,
                                     input.first));
      }
      all.push_back(input);
    }
  }
  return all;
}

template <class Number>
void check_seam(const Record& before, const Record& after, Number end, Number begin,
                std::vector<std::string>& notices) {
  const char* unit = after.is_stream ? "times" : "events";
  if (begin < end) {
    throw InputError(fmt::format("{} and {} both have the {} of {} from {} on", before.path, after.path, unit,
                                 after.inputs.front().first, begin));
  }
  if (begin > end)
    notices.push_back(fmt::format("no part has the {} {}:{} of {}", unit, end, begin, after.inputs.front().first));
}

}  // namespace

MergePlan plan_merge(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("there are no parts to merge");
  std::vector<Record> records;
  records.reserve(paths.size());
  for (const std::string& path : paths) records.push_back(read_record(path));
  const std::vector<InputId> inputs = place_inputs(records);
  std::ranges::stable_sort(records, {}, [](const Record& own) {
    return std::tuple(own.first_input, own.events.first, own.events.last, own.time(kFrom));
  });
  const Record& model = *std::ranges::max_element(records, {}, [](const Record& own) { return !own.columns.empty(); });

  MergePlan plan{model.detector, {}, inputs.size(), "", {}};
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& own = records[i];
    require_alike(model, own);
    const bool follows = i > 0 && records[i - 1].first_input == own.first_input;
    const bool by_time = follows && own.is_stream && own.events.first == records[i - 1].events.first;
    if (by_time && own.inputs.size() > 1)
      throw InputError(own.path + " has several streams, which cannot be cut by time");
    if (by_time) {
      check_seam(records[i - 1], own, records[i - 1].time(kTo), own.time(kFrom), plan.notices);
    } else {
      check_seam(records[follows ? i - 1 : i], own, follows ? records[i - 1].events.last : 0, own.events.first,
                 plan.notices);
    }
    if (!own.columns.empty() || &own == &model) plan.parts.push_back({own.path, own.first_input, by_time});
  }

  Settings settings = model.settings;
  if (records.back().is_stream) settings.set(kTo, records.back().time(kTo));
  std::string details = fmt::format("inputs = [{}]\ninput_bytes = [{}]\nparts = [{}]\n",
                                    listed(inputs, [](const InputId& own) { return string_literal(own.first); }),
                                    listed(inputs, [](const InputId& own) { return std::to_string(own.second); }),
                                    listed(paths, string_literal));
  const io::EventRange range{records.front().events.first, records.back().events.last};
  if (records.back().first_input == 0 && (range.first > 0 || range.last != io::EventRange{}.last)) {
    details += fmt::format("events = \"{}:{}\"\n", range.first,
                           range.last == io::EventRange{}.last ? "" : std::to_string(range.last));
  }
  plan.record = run_record("reco", detector_named(plan.detector), settings, details);
  return plan;
}

}  // namespace hitweave::cli
