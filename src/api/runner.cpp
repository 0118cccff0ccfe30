#include "api/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/detectors.hpp"
#include "core/lhcb.hpp"
#include "core/schema.hpp"

namespace hitweave {

Runner::Runner(const Detector& detector, const Conditions& conditions, std::unique_ptr<compute::Device> device,
               const Options& options)
    : detector_(detector), device_(std::move(device)) {
  if (options.backend == Backend::fpga && !detector.runs_on_fpga)
    throw InputError(fmt::format("the fpga back end has no design for {}", detector.name));
  conditions_ = completed(detector, conditions);
  algorithm_ = detector.make_algorithm(conditions_, *device_);
  require_stated(detector, conditions);
  Tables shape;
  for (const ResultSpec& spec : detector.result) shape.tables.push_back(spec.columns);
  executor_ = compute::make_executor(*device_, *algorithm_, std::move(shape), options);
  prepare_streams();
}

void Runner::prepare_streams() {
  if (detector_.stream.hits.empty()) return;
  for (std::optional<HitStream>* stream : {&pushed_, &whole_})
    stream->emplace(detector_.stream, *executor_, algorithm_->stream_rules(), device_->host_memory());
}

void Runner::set_conditions(const Conditions& conditions) {
  if (has_open_stream()) throw InputError("finish the stream before its conditions change");
  require_stated(detector_, conditions);
  use(completed(detector_, conditions));
}

void Runner::use(Conditions conditions) {
  algorithm_ = detector_.make_algorithm(conditions, *device_);
  conditions_ = std::move(conditions);
  executor_->use(*algorithm_);
  prepare_streams();
}

bool Runner::is_stream(const Batch& batch) const {
  return batch.event_offsets.empty() && !detector_.stream.hits.empty() &&
         std::ranges::count(batch.columns, detector_.stream.hits.back().name, &ColumnView::name) > 0;
}

HitStream& Runner::pushed_stream() {
  if (!pushed_) throw InputError(detector_.name + " reads events, not a stream");
  last_was_pushed_ = true;
  return *pushed_;
}

const StreamTiming& Runner::stream_timing() const {
  static const StreamTiming none;
  const std::optional<HitStream>& stream = last_was_pushed_ ? pushed_ : whole_;
  return stream ? stream->timing() : none;
}

void Runner::check_columns(const Batch& batch) {
  const auto& offsets = batch.event_offsets;
  if (!std::is_sorted(offsets.begin(), offsets.end())) throw InputError("event_offsets must not decrease");
  static const Schema raw{{lhcb::kRawColumn, Type::uint32}};
  const bool is_raw =
      detector_.reads_lhcb_files && std::ranges::count(batch.columns, raw.front().name, &ColumnView::name) > 0;
  pick_columns(is_raw ? raw : detector_.hits, batch.columns, columns_);
  const std::size_t hits = offsets.empty() ? 0 : offsets.back();
  for (const ColumnView& column : columns_) {
    if (column.size >= hits && (!offsets.empty() || column.size == 0)) continue;
    throw InputError(fmt::format("event_offsets end at {}, but column {} has {} rows", hits, column.name, column.size));
  }
  if (detector_.learn_from_hits == nullptr || offsets.empty()) return;
  if (std::optional<Settings> learnt =
          detector_.learn_from_hits(columns_, offsets.front(), offsets.back(), conditions_))
    use({std::move(*learnt), conditions_.tables});
}

std::span<const compute::Portion> Runner::portions_of(const Batch& batch) {
  if (is_stream(batch)) return whole_->cut_whole(batch.columns);
  check_columns(batch);
  return executor_->cut({batch.event_offsets, columns_});
}

const Tables& Runner::run(const Batch& batch) {
  last_was_pushed_ = false;
  if (is_stream(batch)) return whole_->run_whole(batch.columns);
  check_columns(batch);
  return executor_->run([&] { return executor_->cut({batch.event_offsets, columns_}); });
}

}  // namespace hitweave
