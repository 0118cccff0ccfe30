#include "live/batch_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/keys.hpp"
#include "core/text.hpp"

namespace hitweave::live {
namespace {

std::vector<io::FileColumn> described(std::span<const ColumnView> columns) {
  std::vector<io::FileColumn> all;
  for (const ColumnView& column : columns) all.push_back({std::string(column.name), column.type});
  return all;
}

void append(const io::Binding& binding, const ColumnView& values, Column& to) {
  const std::size_t held = to.size();
  to.resize(held + values.size);
  io::convert_rows(binding, values, 0, values.size, to, held,
                   [](std::size_t row) { return fmt::format("row {}", row); });
}

}  // namespace

Delivery::Delivery(const Header& header, Frames& frames, const Detector& detector,
                   const std::set<std::string>& taken_names)
    : hits_(header.columns("hits", frames)),
      events_(header.columns("events", frames)),
      clock_ns_(header.integer("clock_ns")),
      ends_stream_(header.flag("ends")) {
  if (is_stream() && detector.stream.hits.empty())
    throw InputError(detector.name + " reads events, so a message needs the table events");
  if (!is_stream() && (clock_ns_ || ends_stream_)) throw InputError("only a stream has \"clock_ns\" and \"ends\"");
  if (has_columns() || !is_stream()) bind_hits(detector);
  if (!is_stream()) bind_events(detector, taken_names);
  for (const io::Binding& binding : bindings_)
    form_ += fmt::format("{} {}, ", binding.spec.name, name_of(binding.spec.type));
  for (const io::Binding& key : keys_) form_ += key.spec.name + ", ";
  for (const ColumnView& label : labels_) form_ += fmt::format("{} {}, ", shown(label.name), name_of(label.type));
}

void Delivery::bind_hits(const Detector& detector) {
  std::vector<Schema> forms = is_stream() ? detector.stream.forms() : detector.event_forms();
  if (!is_stream() && !detector.raw_hits.empty()) forms.push_back(detector.raw_hits);
  if (is_stream() && std::ranges::count(hits_, "event", &ColumnView::name) > 0)
    throw InputError("hits of events need the table events, with event and n_hits");
  bindings_ = io::bind_all_columns(described(hits_), forms, "hits");
  std::erase_if(bindings_, [](const io::Binding& own) { return !io::is_hit_column(own.spec.name); });
}

void Delivery::bind_events(const Detector& detector, const std::set<std::string>& taken_names) {
  const auto find = [&](const ColumnSpec& spec) -> std::optional<io::Binding> {
    const auto found = std::ranges::find(events_, spec.name, &ColumnView::name);
    if (found == events_.end()) return std::nullopt;
    if (!is_integer(found->type)) throw InputError(fmt::format("column {} must have whole numbers", spec.name));
    return io::Binding{spec, static_cast<std::size_t>(found - events_.begin())};
  };
  const std::optional<io::Binding> event = find(io::event_column());
  const std::optional<io::Binding> counts = find({"n_hits", Type::uint32});
  if (!event || !counts) throw InputError("the table events needs the columns event and n_hits");
  keys_ = {*event};
  if (const std::optional<io::Binding> run = find(io::run_column())) keys_.push_back(*run);

  append(*counts, events_[counts->source], counts_);
  if (const std::int64_t counted = sum_of(counts_, 0, events()); counted != static_cast<std::int64_t>(hits()))
    throw InputError(fmt::format("n_hits adds up to {}, but there are {} hits", counted, hits()));
  if (events() > 0 && std::ranges::max(counts_.values<std::uint32_t>()) > detector.max_event_rows &&
      (detector.raw_hits.empty() || bindings_.front().spec.name != detector.raw_hits.front().name))
    throw InputError(fmt::format("an event has more than {} hits, which is the limit", detector.max_event_rows));

  for (const ColumnView& column : events_) {
    if (column.name == "event" || column.name == "run" || column.name == "n_hits") continue;
    if (taken_names.contains(std::string(column.name)))
      throw InputError(fmt::format("the result's events have a column {} of their own", shown(column.name)));
    labels_.push_back(column);
  }
}

void Delivery::begin(LiveBatch& batch, const Memory& memory) const {
  batch.reset(io::shape_of(bindings_).columns, memory);
  if (is_stream()) batch.offsets.clear();
  for (const ColumnView& label : labels_) batch.labels.columns.emplace_back(std::string(label.name), label.type);
  batch.form = form_;
  batch.has_runs = keys_.size() > 1;
  batch.messages = 0;
  batch.clock_ns.reset();
}

void Delivery::append_events(LiveBatch& batch) const {
  for (const io::Binding& key : keys_)
    append(key, events_[key.source], key.spec.name == "run" ? batch.runs : batch.numbers);
  for (std::size_t i = 0; i < labels_.size(); ++i)
    append({{"", labels_[i].type}, i}, labels_[i], batch.labels.columns[i]);
  for (const std::uint32_t count : counts_.values<std::uint32_t>())
    batch.offsets.push_back(batch.offsets.back() + count);
}

void Delivery::append_to(LiveBatch& batch) const {
  const std::size_t held = batch.hits.rows();
  try {
    for (std::size_t i = 0; i < bindings_.size(); ++i)
      append(bindings_[i], hits_[bindings_[i].source], batch.hits.columns[i]);
  } catch (const InputError&) {
    batch.hits.resize(held);
    throw;
  }
  append_events(batch);
  ++batch.messages;
  if (clock_ns_ || hits() > 0) batch.clock_ns = clock_ns_;
  batch.ends_stream = ends_stream_;
}

}  // namespace hitweave::live
