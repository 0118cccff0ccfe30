#include "flow/feeder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <thread>
#include <utility>

namespace hitweave::flow {
namespace {

/// On a GPU, three large slices upload and compute while a fourth downloads. Small ones need more to fill it.
constexpr std::size_t kLargeSlices = 3;
constexpr std::size_t kSmallSlices = 8;
constexpr std::size_t kGpuSliceHits = 1 << 21;

/// Results are joined in order. Spare slots let a device go on while a slower device or a paused thread holds that up.
/// They take memory only once they are used.
constexpr std::size_t kGpuSlots = 16;
constexpr std::size_t kSpareSlotsPerThread = 32;

/// If the events are too large and too few to give every thread its slices, all threads share the work on each event.
constexpr std::size_t kLeastHitsForAllThreads = 1 << 14;

/// Without a cap, a card keeps most of its memory for other programs.
MemoryBudget budget_for(const compute::Device& device, std::size_t cap, std::size_t host_threads) {
  const std::size_t workers = device.runs_on_host() ? host_threads : kLargeSlices + 1;
  const std::size_t on_card = device.runs_on_host() ? 0 : device.info().memory_bytes;
  if (cap == 0 && on_card > 0) return {on_card / 2, on_card / 5 * 2, workers};
  if (cap == 0) cap = std::numeric_limits<std::size_t>::max();
  return {cap, cap, workers};
}

template <class T>
const T* staged(std::span<const T> values, Column& stage) {
  stage.resize(0);
  stage.resize(values.size());
  std::ranges::copy(values, stage.values<T>().begin());
  return stage.values<T>().data();
}

}  // namespace

std::size_t Slot::rows_in(const Table& table) const {
  const std::size_t number = slice.number_of(table.name);
  return number == compute::BoundSlice::kEvents ? hits.n_events() : row_counts.values<int>()[number];
}

Feeder::Feeder(std::shared_ptr<compute::Device> device, std::size_t index, std::size_t n_devices,
               HostThreads& host_threads, std::size_t memory_cap, Memory host_memory)
    : device_(std::move(device)),
      is_on_host_(device_->runs_on_host()),
      kernel_threads_(host_threads),
      index_(index),
      n_devices_(n_devices),
      host_threads_(host_threads.count()),
      host_memory_(std::move(host_memory)),
      budget_(budget_for(*device_, memory_cap, host_threads_)) {}

bool Feeder::is_short_of_work() const {
  const auto is_computing = [](const Slot* slot) { return slot->stage == Slot::Stage::computing; };
  return is_on_host_ || static_cast<std::size_t>(std::ranges::count_if(in_flight_, is_computing)) < kLargeSlices;
}

bool Feeder::has_room_for_work(const PendingBatch& batch) const {
  if (is_on_host_) return in_flight_.size() < host_threads_ + kSpareSlotsPerThread * (host_threads_ - 1);
  std::size_t computing = 0;
  std::size_t hits = 0;
  for (const Slot* slot : in_flight_) {
    if (slot->stage != Slot::Stage::computing) continue;
    ++computing;
    hits += slot->hits.n_hits;
  }
  // Slices that wait for their download keep their memory, so no more are started while several wait.
  const auto is_behind = [](const Slot* slot) { return slot->stage == Slot::Stage::downloading; };
  if (in_flight_.size() == kGpuSlots || std::ranges::count_if(in_flight_, is_behind) > std::ptrdiff_t{2}) return false;
  const std::size_t large_slices = batch.stays_on_device ? kLargeSlices + 1 : kLargeSlices;
  return computing < large_slices || (computing < kSmallSlices && hits < batch.plan->slicing.gpu_scale * kGpuSliceHits);
}

Cut Feeder::cut(const PendingBatch& batch, bool is_only_batch) const {
  const HitRange& range = batch.left.front();
  const compute::Slicing& slicing = batch.plan->slicing;
  const Footprint& footprint = batch.footprint;
  // A lone batch is cut up to keep all threads or queues busy. Batches that follow each other keep them busy without
  // being cut.
  const auto part = [&](std::size_t parts) { return is_only_batch ? batch.hits / parts : batch.hits; };
  const std::size_t queues = (kLargeSlices + 1) * n_devices_;

  if (range.stream) {
    // A stream's slices overlap, so short ones repeat much work. When memory is short, fewer run at once before they
    // are shortened further.
    const std::size_t usual = 2 * slicing.stream.least_hits;
    const std::size_t wanted = is_on_host_ ? std::clamp(batch.hits / (2 * host_threads_), usual / 4, usual)
                                           : std::clamp<std::size_t>(part(queues), 1 << 18, slicing.gpu_scale << 22);
    const std::size_t least = std::min(slicing.stream.least_hits, footprint.hits_in(budget_.room()) / 4);
    const std::size_t with_overlap = footprint.hits_in(budget_.share());
    return cut_stream(range, slicing.stream, std::min(wanted, std::max(with_overlap - with_overlap / 8, least)),
                      most_stream_hits(footprint, budget_.cap()));
  }

  const std::size_t wanted =
      is_on_host_ ? hits_of_host_slice(batch.hits, is_only_batch ? range.n_hits : batch.hits, host_threads_)
                  : std::clamp<std::size_t>(part(2 * queues), 1 << 18, slicing.gpu_scale * kGpuSliceHits);
  // Nothing overlaps a lone batch's first upload and its last download, so its slices shrink towards both ends.
  constexpr std::size_t kHitsAtEnds = 1 << 20;
  const std::size_t from_ends = std::min(2 * batch.hits_started, range.n_hits / 2);
  const bool shrinks = is_only_batch && !batch.stays_on_device;
  return cut_events(range, footprint, shrinks ? std::max(from_ends, kHitsAtEnds) : wanted,
                    std::min(budget_.share(), footprint.bytes(0, wanted)));
}

/// Prefers the slot and the worker that this thread used last, as their memory is the likeliest to be in its cache.
Slot& Feeder::open_slot() {
  if (idle_slots_.empty()) {
    idle_slots_.push_back(&slots_.emplace_back(Slot{compute::Arena(*device_),
                                                    {"offsets", Type::uint32, host_memory_},
                                                    {"clocks", Type::float64, host_memory_},
                                                    {"rows", Type::int32, host_memory_}}));
  }
  if (idle_workers_.empty()) idle_workers_.push_back(&workers_.emplace_back(Worker{compute::Arena(*device_), nullptr}));
  const auto take_idle = [&]<class Idle>(std::vector<Idle*>& idle) {
    auto after = std::ranges::find(idle.rbegin(), idle.rend(), std::this_thread::get_id(), &Idle::last_thread).base();
    if (!is_on_host_ || after == idle.begin()) after = idle.end();
    Idle* taken = *std::prev(after);
    idle.erase(std::prev(after));
    taken->last_thread = std::this_thread::get_id();
    return taken;
  };
  Slot& slot = *in_flight_.emplace_back(take_idle(idle_slots_));
  slot.worker = take_idle(idle_workers_);
  return slot;
}

Slot* Feeder::take(PendingBatch& batch, bool is_only_batch) {
  if (!has_room_for_work(batch)) return nullptr;
  Cut next = cut(batch, is_only_batch);
  const std::size_t bytes = batch.footprint.bytes(next.slice.n_events(), next.slice.n_hits);
  if (bytes > budget_.cap()) {
    throw Error(fmt::format("the memory cap of {} bytes is too low: an event of {} hits needs a cap of {}",
                            budget_.cap(), next.slice.n_hits, bytes));
  }
  const MemoryBudget::Admission admission = budget_.admit(bytes, in_flight_.size());
  if (admission == MemoryBudget::Admission::later) return nullptr;
  if (admission == MemoryBudget::Admission::after_release) release_memory();

  Slot& slot = open_slot();
  slot.batch = &batch;
  slot.hits = std::move(next.slice);
  slot.stage = Slot::Stage::computing;
  slot.is_tight = budget_.is_tight(bytes);
  const bool is_whole_batch =
      batch.hits_started == 0 && batch.slices_in_flight == 0 && batch.left.size() == 1 && !next.rest;
  slot.is_in_place = is_on_host_ && (host_threads_ == 1 || is_whole_batch) && n_devices_ == 1 && !batch.stays_on_device;
  slot.is_for_all_threads = is_on_host_ && host_threads_ > 1 && slot.hits.n_hits >= kLeastHitsForAllThreads &&
                            kSlicesPerThread * host_threads_ * slot.hits.n_hits > batch.hits;
  batch.hits_started += slot.hits.n_hits;
  batch.left.pop_front();
  if (next.rest) batch.left.push_front(std::move(*next.rest));
  return &slot;
}

void Feeder::start(Slot& slot) {
  PendingBatch& batch = *slot.batch;
  const compute::Step& chain = *batch.plan->chains[index_];
  const HitRange& range = slot.hits;
  compute::SliceHits hits{range.columns,
                          range.first_hit,
                          range.n_hits,
                          range.n_events(),
                          range.event_offsets.data(),
                          range.stream,
                          is_on_host_ || batch.stays_on_device,
                          is_on_host_};
  if (!is_on_host_ && hits.stream) {
    hits.stream->clocks = staged(std::span(hits.stream->clocks, compute::clocks_for(hits.n_hits)), slot.clocks);
  } else if (!is_on_host_) {
    hits.event_offsets = staged(range.event_offsets, slot.offsets);
  }

  Worker& worker = *slot.worker;
  if (!worker.queue) worker.queue = device_->make_queue();
  const compute::BoundSlice::Bytes bytes = slot.slice.measure(chain, hits, batch.plan->needed);
  worker.scratch.reset(bytes.scratch, slot.is_tight);
  slot.tables.reset(bytes.tables, slot.is_tight);
  compute::Queue& queue = *worker.queue;
  queue.time_stages(batch.stage_clock);
  queue.offer_threads(slot.is_for_all_threads ? &kernel_threads_ : nullptr);
  slot.slice.begin(
      hits, {&batch.plan->needed, &worker.scratch, &slot.tables, &queue, slot.is_in_place ? &batch.result : nullptr,
             is_on_host_ && !slot.is_in_place && !batch.stays_on_device && batch.stage_clock == nullptr});
  chain.enqueue(queue, slot.slice);
  if (batch.stays_on_device) return;
  // Kernels count the rows of the needed tables only. Adjacent counts are downloaded in one copy.
  const auto& tables = slot.slice.tables();
  slot.row_counts.resize(tables.size());
  for (std::size_t first = compute::BoundSlice::kEvents + 1, end = first; first < tables.size(); first = ++end) {
    while (end < tables.size() && tables[end].rows.is_needed) ++end;
    if (end > first)
      queue.copy(slot.row_counts.values<int>().data() + first, slot.slice.row_counts() + first,
                 (end - first) * sizeof(int));
  }
}

void Feeder::note_counted(Slot& slot) {
  slot.stage = Slot::Stage::counted;
  if (is_on_host_ && !slot.slice.has_late_table()) idle_workers_.push_back(std::exchange(slot.worker, nullptr));
}

void Feeder::download(Slot& slot) const {
  if (slot.is_in_place) return;
  std::vector<Table>& tables = slot.batch->result.tables;
  slot.slice.locate(slot.batch->plan->shape, slot.columns);
  slot.to.clear();
  slot.from.clear();
  slot.bytes.clear();
  auto values = slot.columns.begin();
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const std::size_t rows = slot.rows_in(tables[i]);
    const bool is_late = slot.slice.is_late(tables[i].name);
    if (is_late) slot.slice.write_late_table(tables[i], slot.first_rows[i]);
    for (Column& column : tables[i].columns) {
      const void* from = *values++;
      if (rows == 0 || is_late) continue;
      const std::size_t width = size_of(column.type());
      slot.to.push_back(static_cast<std::byte*>(column.data()) + slot.first_rows[i] * width);
      slot.from.push_back(from);
      slot.bytes.push_back(rows * width);
    }
  }
  if (!is_on_host_)
    return slot.worker->queue->copy_all(slot.to.data(), slot.from.data(), slot.bytes.data(), slot.to.size());
  for (std::size_t i = 0; i < slot.to.size(); ++i) std::memcpy(slot.to[i], slot.from[i], slot.bytes[i]);
}

void Feeder::give_back(Slot& slot) {
  if (slot.worker != nullptr) idle_workers_.push_back(std::exchange(slot.worker, nullptr));
  slot.hits = {};
  std::erase(in_flight_, &slot);
  idle_slots_.push_back(&slot);
}

/// The slots go too. Each thread would return to its own, and more of them would hold memory than the budget counts.
void Feeder::release_memory() {
  idle_workers_.clear();
  workers_.clear();
  idle_slots_.clear();
  slots_.clear();
}

std::size_t Feeder::bytes_held() const {
  std::size_t bytes = 0;
  for (const Worker& worker : workers_) bytes += worker.scratch.bytes_held();
  for (const Slot& slot : slots_) bytes += slot.tables.bytes_held();
  return bytes;
}

}  // namespace hitweave::flow
