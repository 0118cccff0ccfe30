#include "flow/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compute/bound_slice.hpp"
#include "core/text.hpp"

namespace hitweave::flow {
namespace {

std::unique_ptr<compute::Step> chain_for(const Detector& detector, const Conditions& conditions,
                                         compute::Device& device, const Options& options, bool is_of_points) {
  std::vector<std::unique_ptr<compute::Step>> steps;
  steps.push_back((is_of_points ? detector.points.make_step : detector.make_step)(conditions, device));
  for (const StepMaker& make : options.steps) {
    if (!make || !steps.emplace_back(make(device))) throw InputError("one of the options' steps is null");
  }
  return std::make_unique<compute::Chain>(std::move(steps));
}

std::vector<ResultSpec> tables_of(const compute::Step& chain, bool is_of_stream) {
  return compute::tables_made_by([&](compute::Slice& slice) { chain.declare(slice); }, is_of_stream);
}

ColumnsByTable columns_judged(const Detector& detector, const Settings& settings) {
  if (detector.track_health == nullptr) return {};
  ColumnsByTable judged;
  for (const TrackHealth& rules : detector.track_health(settings)) {
    compute::TableNames& columns = judged[rules.of("tracks")] = {"n_hits"};
    for (const Symptom& symptom : rules.symptoms)
      columns.insert(symptom.test.columns.begin(), symptom.test.columns.end());
  }
  return judged;
}

/// A table's rows mean nothing without the columns that divide them among the rows above.
void add_key_columns(std::span<const ResultSpec> all, const compute::TableNames& asked, ColumnsByTable& columns) {
  for (auto spec = all.rbegin(); spec != all.rend(); ++spec) {
    const std::string& name = spec->columns.name;
    if (spec->nesting.parent.empty() || !(asked.contains(name) || columns.contains(name))) continue;
    columns[spec->nesting.parent].insert(spec->nesting.count_column);
    if (spec->nesting.first_column_is_key) columns[name].insert(spec->columns.columns.front().name());
  }
}

std::vector<ResultSpec> reduced(std::vector<ResultSpec> specs, const compute::TableNames& whole,
                                const ColumnsByTable& columns) {
  for (ResultSpec& spec : specs) {
    if (whole.contains(spec.columns.name)) continue;
    const auto kept = columns.find(spec.columns.name);
    std::erase_if(spec.columns.columns,
                  [&](const Column& own) { return kept == columns.end() || !kept->second.contains(own.name()); });
  }
  std::erase_if(specs, [](const ResultSpec& spec) { return spec.columns.columns.empty(); });
  return specs;
}

std::vector<ResultSpec> without_idle_counts(std::vector<ResultSpec> specs, const compute::TableNames& asked) {
  for (const ResultSpec& idle : specs) {
    if (!idle.nesting.has_own_count || asked.contains(idle.columns.name)) continue;
    const auto is_parent = [&](const ResultSpec& own) { return own.columns.name == idle.nesting.parent; };
    std::erase_if(std::ranges::find_if(specs, is_parent)->columns.columns,
                  [&](const Column& own) { return own.name() == idle.nesting.count_column; });
  }
  return specs;
}

Tables shape_of(std::span<const ResultSpec> specs) {
  Tables shape;
  for (const ResultSpec& spec : specs) shape.tables.push_back(spec.columns);
  return shape;
}

}  // namespace

Plan::Plan(const Detector& detector, const Conditions& conditions, compute::Devices own_devices, const Options& options,
           const GiveUp& give_up, bool is_of_points)
    : devices(std::move(own_devices)), unused_monitor(detector.name, conditions.settings) {
  chains.resize(devices.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    try {
      if (devices[i]) chains[i] = chain_for(detector, conditions, *devices[i], options, is_of_points);
    } catch (const InputError&) {
      throw;
    } catch (const Error& cause) {
      if (!give_up(i, cause)) throw;
    }
  }
  slicing = chain().slicing();

  const std::vector<ResultSpec> all = tables_of(chain(), false);
  asked = tables_asked(all, options.tables);
  add_key_columns(all, asked, besides_asked_);
  needed = asked;
  const auto drop_needless_steps = [&] {
    for (const auto& [table, columns] : besides_asked_) needed.insert(table);
    for (const auto& own : chains) {
      if (own) own->keep_for(needed);
    }
  };
  drop_needless_steps();

  // The health check uses the tracks if they are found anyway, but does not cause them to be found.
  const Tables made = shape_of(tables_of(chain(), false));
  for_health_ = columns_judged(detector, conditions.settings);
  std::erase_if(for_health_, [&](const auto& table) { return made.find(table.first) == nullptr; });
  for (const auto& [table, columns] : for_health_) besides_asked_[table].insert(columns.begin(), columns.end());
  add_key_columns(all, asked, besides_asked_);
  drop_needless_steps();
  shape_result(false);
}

void Plan::shape_result(bool is_of_stream) {
  result = reduced(without_idle_counts(tables_of(chain(), is_of_stream), asked), asked, besides_asked_);
  shape = shape_of(result);
  judged = shape_of(reduced(result, {"events"}, for_health_));
}

Plan Plan::for_streams() const {
  Plan own = *this;
  own.shape_result(true);
  return own;
}

const compute::Step& Plan::chain() const {
  return **std::ranges::find_if(chains, [](const auto& own) { return own != nullptr; });
}

compute::TableNames tables_asked(std::span<const ResultSpec> all, std::span<const std::string> names) {
  const auto name_of_table = [](const ResultSpec& spec) { return spec.columns.name; };
  compute::TableNames asked{"events"};
  for (const ResultSpec& spec : all) {
    if (names.empty() && !spec.nesting.is_on_request) asked.insert(spec.columns.name);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(all, name, name_of_table) == 0)
      throw InputError(fmt::format("unknown table {}; choose from {}", shown(name), listed(all, name_of_table)));
    asked.insert(name);
  }
  return asked;
}

Tables empty_like(const Tables& shape, const Memory& memory, Tables spare) {
  const auto is_alike = [](const Table& a, const Table& b) {
    return a.name == b.name && std::ranges::equal(a.columns, b.columns, [](const Column& own, const Column& other) {
             return own.name() == other.name() && own.type() == other.type();
           });
  };
  if (std::ranges::equal(spare.tables, shape.tables, is_alike)) {
    for (Table& table : spare.tables) table.resize(0);
    return spare;
  }
  Tables empty;
  for (const Table& table : shape.tables) {
    std::vector<Column>& columns = empty.tables.emplace_back(Table{table.name, {}}).columns;
    columns.reserve(table.columns.size());
    for (const Column& column : table.columns) columns.emplace_back(column.name(), column.type(), memory);
  }
  return empty;
}

}  // namespace hitweave::flow
