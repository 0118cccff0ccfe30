#include "flow/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "detectors/registry.hpp"

namespace hitweave::flow {
namespace {

bool has_column(std::span<const ColumnView> columns, std::string_view name) {
  return std::ranges::count(columns, name, &ColumnView::name) > 0;
}

/// The rows of a stream's slices are summed into one.
void require_counts_only(const Table& events) {
  for (const Column& column : events.columns) {
    if (column.type() == Type::int64 || column.name().ends_with("status")) continue;
    throw InputError(fmt::format("a stream has no events, so a step cannot give them the column {}", column.name()));
  }
}

}  // namespace

Pipeline::Pipeline(const Detector& detector, const Conditions& conditions, const compute::Devices& devices,
                   const Options& options)
    : detector_(detector),
      options_(options),
      is_on_host_(devices.front()->runs_on_host()),
      host_threads_(options.threads),
      host_memory_(std::make_shared<compute::RecycledMemory>(devices.front()->host_memory())),
      scheduler_(devices, host_threads_, options.memory_bytes, host_memory_),
      lent_(devices.size()) {
  for (const auto& device : devices) infos_.push_back(device->info());
  // A mistake in what was given is named before what is missing.
  use(completed(detector, conditions));
  require_stated(detector, conditions);
  result_ = empty_like(plan_->shape, host_memory_);
}

Pipeline::~Pipeline() { host_memory_->close(); }

void Pipeline::set_conditions(const Conditions& conditions) {
  if (has_open_stream()) throw InputError("finish the stream before its conditions change");
  require_stated(detector_, conditions);
  use(completed(detector_, conditions));
}

std::shared_ptr<const Plan> Pipeline::make_plan(const Conditions& conditions, bool is_of_points) {
  // At the start, every device that was asked for has to work.
  const auto give_up = [this](std::size_t device, const Error& cause) {
    return plan_ && scheduler_.give_up(device, cause);
  };
  return std::make_shared<const Plan>(detector_, conditions, scheduler_.sound_devices(), options_, give_up,
                                      is_of_points);
}

void Pipeline::use(Conditions conditions) {
  plan_ = make_plan(conditions, false);
  conditions_ = std::move(conditions);
  stream_plan_.reset();
  point_plan_.reset();
  footprint_.reset();
}

const std::shared_ptr<const Plan>& Pipeline::plan_for(bool is_of_points) {
  if (is_of_points && !point_plan_) {
    for (const std::string& table : options_.tables) {
      if (std::ranges::count(detector_.points.tables_replaced, table) > 0)
        throw InputError(
            fmt::format("these hits are positions already, so the table {} cannot be made of them", table));
    }
    point_plan_ = make_plan(conditions_, true);
  }
  return is_of_points ? point_plan_ : plan_;
}

bool Pipeline::is_learning() const {
  return detector_.learning.learn != nullptr && detector_.learning.is_open(conditions_);
}

void Pipeline::learn(std::span<const ColumnView> columns, std::size_t first, std::size_t last) {
  if (detector_.learning.learn == nullptr) return;
  if (std::optional<Settings> learnt = detector_.learning.learn(columns, first, last, conditions_))
    use({std::move(*learnt), conditions_.tables});
}

const Footprint& Pipeline::footprint_for(std::span<const ColumnView> columns, bool is_stream) {
  if (!footprint_ || is_stream != footprint_is_of_stream_ ||
      !std::ranges::equal(columns, footprint_columns_, {}, &ColumnView::name)) {
    const Plan& plan = *plan_for(last_was_of_points_);
    footprint_ = footprint_of(plan.chain(), plan.needed, columns, is_stream);
    footprint_is_of_stream_ = is_stream;
    footprint_columns_.clear();
    for (const ColumnView& column : columns) footprint_columns_.push_back(column.name);
  }
  return *footprint_;
}

bool Pipeline::is_stream(const Batch& batch) const {
  return batch.event_offsets.empty() && !detector_.stream.hits.empty() &&
         (has_column(batch.columns, detector_.stream.hits.back().name) ||
          has_column(batch.columns, detector_.stream.compact.back().name));
}

std::vector<ColumnView> Pipeline::event_columns(std::span<const ColumnView> given) {
  const auto has_form = [&](const Schema& form) { return !form.empty() && has_column(given, form.front().name); };
  const bool is_raw = has_form(detector_.raw_hits);
  last_was_of_points_ = !is_raw && has_form(detector_.points.hits) && !has_column(given, detector_.hits.back().name);
  std::vector<ColumnView> columns;
  pick_columns(is_raw ? detector_.raw_hits : (last_was_of_points_ ? detector_.points.hits : detector_.hits), given,
               columns);
  return columns;
}

void Pipeline::prepare_events(const Batch& batch, PendingBatch& pending) {
  const std::span<const std::uint32_t> offsets = batch.event_offsets;
  if (!std::ranges::is_sorted(offsets)) throw InputError("event_offsets must not decrease");
  pending.columns = event_columns(batch.columns);
  const std::size_t end = offsets.empty() ? 0 : offsets.back();
  for (const ColumnView& column : pending.columns) {
    if (column.size >= end && (!offsets.empty() || column.size == 0)) continue;
    throw InputError(fmt::format("event_offsets end at {}, but column {} has {} rows", end, column.name, column.size));
  }
  if (last_was_of_points_) pending.plan = plan_for(true);
  if (offsets.size() < 2) return;
  learn(pending.columns, offsets.front(), end);
  pending.footprint = footprint_for(pending.columns, false);
  pending.ranges = {{pending.columns, offsets.front(), end - offsets.front(), offsets}};
}

void Pipeline::prepare_stream(std::span<const ColumnView> hits, bool ends, std::optional<HitStream>& stream,
                              PendingBatch& pending, std::optional<std::int64_t> clock_ns) {
  if (detector_.stream.hits.empty()) throw InputError(detector_.name + " reads events, not a stream");
  try {
    if (!stream_plan_) stream_plan_ = std::make_shared<const Plan>(plan_->for_streams());
    pending.plan = stream_plan_;
    require_counts_only(stream_plan_->shape.tables.front());
    const StreamSpec& spec = detector_.stream;
    const bool is_compact = has_column(hits, spec.compact.back().name) && !has_column(hits, spec.hits.back().name);
    if (!hits.empty() || !(ends || clock_ns))
      pick_columns(is_compact ? spec.compact : spec.hits, hits, pending.columns);
    // The plain form with all its columns takes the most memory.
    std::vector<ColumnView> form;
    for (const ColumnSpec& column : spec.hits) form.emplace_back(column.name, column.type, nullptr, 0);
    pending.footprint = footprint_for(form, true);
    HitStream& own = stream ? *stream : stream.emplace(plan_->slicing.stream, host_memory_, host_threads_);
    own.cut(pending, ends, clock_ns, most_stream_hits(pending.footprint, scheduler_.least_cap()));
  } catch (...) {
    stream.reset();
    throw;
  }
  if (ends) stream.reset();
}

void Pipeline::prepare_whole(const Batch& batch, PendingBatch& pending) {
  if (!is_stream(batch)) return prepare_events(batch, pending);
  // This does not disturb a stream that is being pushed.
  std::optional<HitStream> stream;
  prepare_stream(batch.columns, true, stream, pending);
}

void Pipeline::prepare_input(const Input& input, PendingBatch& pending) {
  const bool has_no_hits =
      (input.ends_stream || input.clock_ns) && input.batch.columns.empty() && !detector_.stream.hits.empty();
  if (!is_stream(input.batch) && !has_no_hits) return prepare_events(input.batch, pending);
  prepare_stream(input.batch.columns, input.ends_stream, stream_, pending, input.clock_ns);
}

void Pipeline::adopt_plan(PendingBatch& pending, Tables spare) {
  if (!pending.plan) pending.plan = plan_;
  pending.stop_flag = StopScope::current();
  pending.result = empty_like(pending.plan->shape, host_memory_, std::move(spare));
  if (!pending.stays_on_device && pending.result.tables.front().columns.front().capacity() == 0)
    result_sizes_.reserve(pending);
}

Tables Pipeline::collect(PendingBatch& pending) {
  if (pending.error) std::rethrow_exception(pending.error);
  result_sizes_.note(pending);
  if (pending.numbers) join_stream_slices(pending, detector_, host_threads_);
  return std::move(pending.result);
}

const Tables& Pipeline::run_now(PendingBatch& pending) {
  adopt_plan(pending, std::move(result_));
  scheduler_.run(pending);
  try {
    result_ = collect(pending);
  } catch (...) {
    result_ = empty_like(pending.plan->shape, host_memory_, std::move(pending.result));
    throw;
  }
  timing_ = pending.timing;
  return result_;
}

const Tables& Pipeline::run(const Batch& batch) {
  PendingBatch pending;
  prepare_whole(batch, pending);
  return run_now(pending);
}

const Tables& Pipeline::push(std::span<const ColumnView> hits, bool ends) {
  PendingBatch pending;
  prepare_stream(hits, ends, stream_, pending);
  try {
    return run_now(pending);
  } catch (...) {
    abandon_stream();
    throw;
  }
}

Tables Pipeline::take_result(Tables spare) {
  return std::exchange(result_, empty_like(result_, host_memory_, std::move(spare)));
}

DeviceTables Pipeline::enqueue(const DeviceBatch& batch, NativeQueue queue) {
  if (is_stream({batch.event_offsets, batch.columns}))
    throw InputError("a stream is cut by its time stamps on the host, so it has to be given in host memory");
  if (batch.event_offsets.empty()) throw InputError("event_offsets needs one entry more than there are events");
  const std::vector<ColumnView> columns = event_columns(batch.columns);
  const std::size_t n_hits = columns.front().size;
  const std::size_t n_events = batch.event_offsets.size() - 1;

  const compute::Devices devices = scheduler_.sound_devices();
  const auto device = std::ranges::find_if(
      devices, [&](const auto& own) { return own != nullptr && own->can_read(batch.event_offsets.data()); });
  if (device == devices.end()) throw InputError("event_offsets is not in the memory of this reconstructor's device");
  for (const ColumnView& column : columns) {
    if (column.size != n_hits)
      throw InputError(fmt::format("column {} has {} rows, and others {}", column.name, column.size, n_hits));
    if (n_hits > 0 && !(*device)->can_read(column.data))
      throw InputError(fmt::format("column {} is not in the memory of this reconstructor's device", column.name));
  }
  if (const Footprint& limits = footprint_for(columns, false);
      n_hits > limits.most_hits || n_events > limits.most_events) {
    throw InputError(fmt::format("a batch in device memory may have {} hits and {} events, and this one has {} and {}",
                                 limits.most_hits, limits.most_events, n_hits, n_events));
  }

  const auto index = static_cast<std::size_t>(device - devices.begin());
  if (!lent_[index])
    lent_[index] = std::make_unique<LentQueueRuns>(*device, index, scheduler_.least_cap(), host_memory_);
  if (is_learning()) {
    const Table on_host = lent_[index]->fetch(columns, queue);
    learn(std::vector<ColumnView>(on_host.columns.begin(), on_host.columns.end()), 0, n_hits);
  }
  return lent_[index]->enqueue(plan_for(last_was_of_points_),
                               {columns, 0, n_hits, n_events, batch.event_offsets.data(), {}, true, true}, queue);
}

std::size_t Pipeline::working_memory() {
  std::size_t bytes = scheduler_.bytes_held();
  for (const auto& runs : lent_) bytes += runs ? runs->bytes_held() : 0;
  return bytes;
}

std::string describe_devices(std::span<const DeviceInfo> devices, int threads) {
  const DeviceInfo& first = devices.front();
  const std::string names = listed(devices, &DeviceInfo::name);
  if (first.backend != Backend::cpu) return fmt::format("{} on {}", name_of(first.backend), names);
  return fmt::format("cpu ({}, {} thread{}) on {}", name_of(first.isa), threads, threads == 1 ? "" : "s", names);
}

}  // namespace hitweave::flow
