#include "flow/lent_queue.hpp"

#include <fmt/format.h>

#include "compute/offsets/workspace.hpp"
#include "flow/device_tables.hpp"
#include "hitweave/kernel/dispatch.hpp"

namespace hitweave::flow {
namespace {

/// For destructors. A failure here has been, or will be, reported on the caller's queue.
void wait_quietly(compute::Fence& fence) noexcept {
  try {
    fence.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Steps need at least one event.
void declare_empty(const compute::Step& chain, compute::BoundSlice& slice, compute::Queue& queue) {
  static constexpr int kZero = 0;
  chain.declare(slice);
  for (const compute::BoundSlice::TableOnDevice& table : slice.tables().subspan(compute::BoundSlice::kEvents + 1)) {
    queue.copy(table.rows.count, &kZero, sizeof kZero);
    queue.copy(table.rows.event_offsets, &kZero, sizeof kZero);
  }
}

std::vector<DeviceTable> tables_in(const compute::BoundSlice& slice, const Tables& shape) {
  std::vector<const void*> values;
  slice.locate(shape, values);
  auto next = values.begin();
  std::vector<DeviceTable> tables;
  for (const Table& table : shape.tables) {
    const std::size_t number = slice.number_of(table.name);
    const compute::Slice::Rows& rows = slice.tables()[number].rows;
    DeviceTable& own =
        tables.emplace_back(DeviceTable{table.name, {}, slice.row_counts() + number, rows.event_offsets});
    for (const Column& column : table.columns)
      own.columns.emplace_back(column.name(), column.type(), *next++, rows.bound);
  }
  return tables;
}

}  // namespace

LentQueueRuns::LentQueueRuns(std::shared_ptr<compute::Device> device, std::size_t index, std::size_t memory_cap,
                             Memory host_memory)
    : device_(std::move(device)),
      index_(index),
      memory_cap_(memory_cap),
      host_memory_(std::move(host_memory)),
      scratch_(*device_),
      spares_(new Spares{device_}),
      last_fence_(std::make_shared<compute::Fence>()) {}

LentQueueRuns::~LentQueueRuns() { wait_quietly(*last_fence_); }

void LentQueueRuns::prepare(compute::Arena& arena, std::size_t bytes) {
  if (bytes > arena.bytes_held()) last_fence_->wait();
  arena.reset(bytes);
}

std::shared_ptr<compute::Arena> LentQueueRuns::arena_for(std::size_t bytes,
                                                         const std::shared_ptr<compute::Fence>& fence) {
  auto arena = std::make_unique<compute::Arena>(*device_);
  if (const std::scoped_lock lock(spares_->mutex); !spares_->arenas.empty()) {
    arena = std::move(spares_->arenas.back());
    spares_->arenas.pop_back();
  }
  prepare(*arena, bytes);
  return {arena.release(), [spares = std::weak_ptr(spares_), device = device_, fence](compute::Arena* released) {
            constexpr std::size_t kMostSpares = 4;
            std::unique_ptr<compute::Arena> own(released);
            if (const std::shared_ptr<Spares> keeper = spares.lock()) {
              const std::scoped_lock lock(keeper->mutex);
              if (keeper->arenas.size() < kMostSpares) keeper->arenas.push_back(std::move(own));
            }
            if (own) wait_quietly(*fence);
          }};
}

DeviceTables LentQueueRuns::enqueue(const std::shared_ptr<const Plan>& plan, const compute::SliceHits& hits,
                                    NativeQueue native) {
  const auto selected = device_->select();
  const compute::Step& chain = *plan->chains[index_];
  const std::size_t offset_bytes = (hits.n_events + 1) * sizeof(std::uint32_t);
  compute::BoundSlice::Bytes bytes = slice_.measure(chain, hits, plan->needed);
  bytes.scratch += compute::Arena::padded(offset_bytes);
  if (const std::size_t needed = compute::Arena::with_slack(bytes.total()); needed > memory_cap_) {
    throw Error(
        fmt::format("the memory cap of {} bytes is too low: a batch in device memory is not cut up, and this "
                    "one of {} hits needs a cap of {}",
                    memory_cap_, hits.n_hits, needed));
  }
  if (plan != last_plan_) last_fence_->wait();
  last_plan_ = plan;
  prepare(scratch_, bytes.scratch);
  const std::shared_ptr<compute::Fence> fence = device_->make_fence();
  const std::shared_ptr<compute::Arena> memory = arena_for(bytes.tables, fence);

  // The caller may have changed queues, and the last batch may still be using the scratch memory.
  const std::unique_ptr<compute::Queue> queue = device_->borrow_queue(native);
  last_fence_->hold_back(*queue);
  const auto close_off = [&] {
    fence->place_in(*queue);
    last_fence_ = fence;
  };
  compute::SliceHits checked = hits;
  auto* offsets = static_cast<std::uint32_t*>(scratch_.take_bytes(offset_bytes));
  checked.event_offsets = offsets;
  slice_.begin(checked, {&plan->needed, &scratch_, memory.get(), queue.get()});
  int* counts = slice_.row_counts();
  const compute::OffsetCheck check{hits.event_offsets,
                                   static_cast<int>(hits.n_events),
                                   static_cast<std::uint32_t>(hits.n_hits),
                                   offsets,
                                   counts + compute::BoundSlice::kHits,
                                   counts + compute::BoundSlice::kEvents};
  try {
    compute::BuiltTargets::dispatch(device_->target(), [&](auto target) { launch_kernels<target()>(*queue, check); });
    if (hits.n_events > 0) {
      chain.enqueue(*queue, slice_);
    } else {
      declare_empty(chain, slice_, *queue);
    }
  } catch (...) {
    close_off();
    throw;
  }
  close_off();
  return DeviceTables(std::make_shared<const DeviceTables::Contents>(DeviceTables::Contents{
      device_, plan, host_memory_, fence, memory, tables_in(slice_, plan->shape), {counts, slice_.tables().size()}}));
}

Table LentQueueRuns::fetch(std::span<const ColumnView> columns, NativeQueue native) const {
  const auto selected = device_->select();
  const std::unique_ptr<compute::Queue> queue = device_->borrow_queue(native);
  Table table;
  for (const ColumnView& column : columns) {
    Column& copy = table.columns.emplace_back(std::string(column.name), column.type);
    copy.resize(column.size);
    queue->copy(copy.data(), column.data, column.size * size_of(column.type));
    queue->wait();
  }
  return table;
}

std::size_t LentQueueRuns::bytes_held() const {
  const std::scoped_lock lock(spares_->mutex);
  std::size_t bytes = scratch_.bytes_held();
  for (const auto& arena : spares_->arenas) bytes += arena->bytes_held();
  return bytes;
}

}  // namespace hitweave::flow
