#include "flow/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "flow/join.hpp"

namespace hitweave::flow {
namespace {

using Stage = Slot::Stage;

bool is_on_queue(const Slot* slot) { return slot->stage == Stage::computing || slot->stage == Stage::downloading; }

bool has_slices_left(const PendingBatch* batch) { return !batch->is_recalled && !batch->left.empty(); }

void rewind(PendingBatch& batch) {
  batch.left.assign(batch.ranges.begin(), batch.ranges.end());
  batch.unplaced.clear();
  batch.hits = batch.hits_started = batch.hits_placed = 0;
  for (const HitRange& range : batch.ranges) batch.hits += range.n_hits;
  batch.downloads = 0;
  batch.is_recalled = batch.is_done = false;
  for (Table& table : batch.result.tables) table.resize(0);
}

}  // namespace

Scheduler::Scheduler(const compute::Devices& devices, HostThreads& host_threads, std::size_t memory_cap,
                     std::shared_ptr<compute::RecycledMemory> host_memory)
    : host_threads_(host_threads), host_memory_(std::move(host_memory)) {
  for (const auto& device : devices) {
    stations_.push_back(
        {Feeder(device, stations_.size(), devices.size(), host_threads, memory_cap, host_memory_), device});
    has_host_device_ = has_host_device_ || device->runs_on_host();
  }
}

Scheduler::~Scheduler() noexcept {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
    wake();
  }
  for (std::thread& thread : gpu_threads_) thread.join();
  host_threads_.arena().execute([this] { helper_tasks_.wait(); });
}

void Scheduler::sleep(Lock& lock) {
  ++sleepers_;
  changed_.wait(lock);
  --sleepers_;
}

void Scheduler::wake() {
  if (sleepers_ > 0) changed_.notify_all();
}

void Scheduler::enter(PendingBatch& batch) {
  rewind(batch);
  batches_.push_back(&batch);
  if (batch.left.empty()) settle(batch);
}

void Scheduler::submit(PendingBatch& batch) {
  const Lock lock(mutex_);
  start_gpu_threads();
  enter(batch);
  call_helper();
  wake();
}

void Scheduler::wait(PendingBatch& batch) {
  Lock lock(mutex_);
  wait(batch, lock, nullptr);
}

void Scheduler::run(PendingBatch& batch) {
  Lock lock(mutex_);
  const bool is_lone_gpu = stations_.size() == 1 && !has_host_device_;
  if (!is_lone_gpu) start_gpu_threads();
  enter(batch);
  if (!is_lone_gpu) wake();
  wait(batch, lock, is_lone_gpu ? &stations_.front() : nullptr);
}

void Scheduler::wait(PendingBatch& batch, Lock& lock, Station* to_tend) {
  while (!batch.is_done) {
    if (to_tend != nullptr && !to_tend->is_tended && tend(*to_tend, lock, &batch)) continue;
    if (!has_host_device_) {
      sleep(lock);
      continue;
    }
    lock.unlock();
    const StopScope unstoppable(nullptr);  // a slice heeds its own batch's flag
    host_threads_.run([&] {
      Lock own(mutex_);
      while (!batch.is_done && advance_on_host(own)) {
      }
      call_helper();
    });
    lock.lock();
    if (!batch.is_done && !advance_on_host(lock)) sleep(lock);
  }
}

void Scheduler::cancel(PendingBatch& batch) {
  const Lock lock(mutex_);
  if (!batch.is_done) recall(batch, std::make_exception_ptr(Error("the run was ended")));
}

void Scheduler::start_gpu_threads() {
  if (!gpu_threads_.empty()) return;
  for (Station& station : stations_) {
    if (station.feeder.is_on_host()) continue;
    gpu_threads_.emplace_back([this, &station] {
      for (Lock lock(mutex_); !is_closing_;) {
        if (station.is_tended || !tend(station, lock, nullptr)) sleep(lock);
      }
    });
  }
}

/// False if there was nothing to do.
bool Scheduler::tend(Station& station, Lock& lock, const PendingBatch* until) {
  bool has_worked = false;
  station.is_tended = true;
  while (until == nullptr || !until->is_done) {
    if (!advance(station, lock)) {
      if (std::ranges::none_of(station.feeder.in_flight(), is_on_queue)) break;
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
    has_worked = true;
  }
  station.is_tended = false;
  station.selection.reset();
  return has_worked;
}

void Scheduler::call_helper() {
  if (!has_host_device_ || helpers_ + 1 >= host_threads_.count() || std::ranges::none_of(batches_, has_slices_left))
    return;
  ++helpers_;
  host_threads_.arena().enqueue(helper_tasks_.defer([this] {
    // A helper thread returns to the pool now and then, so that reading and writing get their turn.
    constexpr int kTurns = 8;
    Lock lock(mutex_);
    int turns = 0;
    while (turns < kTurns && advance_on_host(lock)) ++turns;
    --helpers_;
    if (turns == kTurns) call_helper();
    wake();
  }));
}

bool Scheduler::advance_on_host(Lock& lock) {
  for (std::size_t i = 0, first = host_turn_++; i < stations_.size(); ++i) {
    Station& station = stations_[(first + i) % stations_.size()];
    if (station.feeder.is_on_host() && advance(station, lock)) return true;
  }
  return false;
}

/// Does the most urgent thing that a device can do now, if there is any.
bool Scheduler::advance(Station& station, Lock& lock) {
  // A slice's tables are in the cache of the thread that made them, so others leave them to it while they have work.
  if (station.feeder.is_on_host())
    return download_one(station, lock, false) || start_one(station, lock) || download_one(station, lock, true);
  if (download_one(station, lock, true)) return true;
  return (station.feeder.is_short_of_work() && start_one(station, lock)) || poll(station, lock) ||
         start_one(station, lock);
}

bool Scheduler::download_one(Station& station, Lock& lock, bool of_any_thread) {
  Feeder& feeder = station.feeder;
  for (Slot* slot : feeder.in_flight()) {
    if (is_on_queue(slot) || (slot->stage == Stage::counted && !slot->batch->is_recalled)) continue;
    if (!of_any_thread && slot->last_thread != std::this_thread::get_id() && has_slices_left(slot->batch)) continue;
    slot->stage = Stage::downloading;
    if (slot->batch->is_recalled) {
      retire(station, *slot);
    } else if (attempt(station, *slot, lock, [&] { feeder.download(*slot); }) && feeder.is_on_host()) {
      arrive(station, *slot);
    }
    return true;
  }
  return false;
}

bool Scheduler::start_one(Station& station, Lock& lock) {
  Feeder& feeder = station.feeder;
  const std::size_t batches = batches_.size();
  Slot* slot = take(station);
  // Refusing a batch also counts as progress.
  if (slot == nullptr) return batches_.size() < batches;
  call_helper();
  if (attempt(station, *slot, lock, [&] { feeder.start(*slot); }) && feeder.is_on_host()) arrive(station, *slot);
  return true;
}

/// Only the thread that tends a GPU changes its list of slices, so the list stays valid while the lock is released.
bool Scheduler::poll(Station& station, Lock& lock) {
  for (Slot* slot : station.feeder.in_flight()) {
    if (!is_on_queue(slot)) continue;
    bool is_idle = false;
    if (!attempt(station, *slot, lock, [&] { is_idle = slot->worker->queue->is_idle(); })) return true;
    if (!is_idle) continue;
    arrive(station, *slot);
    return true;
  }
  return false;
}

Slot* Scheduler::take(Station& station) {
  const auto next = std::ranges::find_if(batches_, has_slices_left);
  if (next == batches_.end() || station.has_failed) return nullptr;
  PendingBatch& batch = **next;
  if ((batch.stays_on_device || batch.stage_clock != nullptr) && &station != &stations_.front()) return nullptr;
  if (batch.stage_clock != nullptr && batch.slices_in_flight > 0) return nullptr;
  try {
    Slot* slot = station.feeder.take(batch, batches_.size() == 1);
    if (slot == nullptr) return nullptr;
    ++batch.slices_in_flight;
    batch.unplaced.push_back(slot);
    return slot;
  } catch (...) {
    recall(batch, std::current_exception());
    return nullptr;
  }
}

/// Runs `action` without the lock. If it fails, the slice is gone.
bool Scheduler::attempt(Station& station, Slot& slot, Lock& lock, const std::function<void()>& action) {
  std::exception_ptr cause;
  lock.unlock();
  try {
    const StopScope scope(slot.batch->stop_flag);
    if (!station.feeder.is_on_host() && !station.selection) station.selection = station.device->select();
    action();
  } catch (...) {
    cause = std::current_exception();
    // This waits, so that nothing still reads the caller's hits when the error reaches them.
    if (slot.worker != nullptr) slot.worker->queue.reset();
  }
  lock.lock();
  if (!cause) return true;
  handle_failure(station, slot, cause);
  retire(station, slot);
  return false;
}

void Scheduler::handle_failure(Station& station, const Slot& slot, const std::exception_ptr& cause) {
  PendingBatch& batch = *slot.batch;
  try {
    std::rethrow_exception(cause);
  } catch (const compute::OutOfMemory&) {
    station.feeder.budget().note_shortage(slot.is_tight);
    if (!slot.is_tight) return recall(batch, nullptr);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): no device would do better
  } catch (const Error& error) {
    const bool is_stopped = batch.stop_flag != nullptr && *batch.stop_flag;
    const bool is_timed = batch.stays_on_device || batch.stage_clock != nullptr;
    if (!is_stopped && !is_timed && give_up(station, error)) return recall(batch, nullptr);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is the batch's error
  }
  recall(batch, cause);
}

bool Scheduler::give_up(std::size_t device, const Error& cause) {
  const Lock lock(mutex_);
  return give_up(stations_[device], cause);
}

bool Scheduler::give_up(Station& station, const Error& cause) {
  const auto other =
      std::ranges::find_if(stations_, [&](const Station& own) { return &own != &station && !own.has_failed; });
  if (other == stations_.end()) return false;
  if (std::exchange(station.has_failed, true)) return true;
  const DeviceInfo& info = station.device->info();
  failures_.push_back(
      fmt::format("device {} ({}) has failed, and the others do its work: {}", info.index, info.name, cause.what()));
  host_memory_->take_from(other->device->host_memory());
  return true;
}

/// The slice's queue has done what it was given.
void Scheduler::arrive(Station& station, Slot& slot) {
  PendingBatch& batch = *slot.batch;
  const bool goes_on = slot.stage == Stage::computing && !batch.is_recalled && !batch.stays_on_device;
  if (goes_on) station.feeder.note_counted(slot);
  if (slot.stage == Stage::downloading) --batch.downloads;
  try {
    place_in_order(batch);
  } catch (...) {
    recall(batch, std::current_exception());
  }
  if (!goes_on) return retire(station, slot);
  if (stations_.size() > 1) wake();
}

void Scheduler::retire(Station& station, Slot& slot) {
  PendingBatch& batch = *slot.batch;
  if (batch.stays_on_device) std::erase(batch.unplaced, &slot);
  station.feeder.give_back(slot);
  --batch.slices_in_flight;
  settle(batch);
}

void Scheduler::recall(PendingBatch& batch, const std::exception_ptr& error) {
  batch.is_recalled = true;
  if (!batch.error) batch.error = error;
  settle(batch);
  wake();
}

void Scheduler::settle(PendingBatch& batch) {
  if (batch.slices_in_flight == 0 && batch.is_recalled && !batch.error) {
    rewind(batch);
  } else if (batch.slices_in_flight == 0 && (batch.error || batch.left.empty())) {
    std::erase(batches_, &batch);
    batch.is_done = true;
  }
  if (batch.is_done || stations_.size() > 1 || has_host_device_) wake();
}

compute::Devices Scheduler::sound_devices() {
  const Lock lock(mutex_);
  compute::Devices devices;
  for (const Station& station : stations_) devices.push_back(station.has_failed ? nullptr : station.device);
  return devices;
}

std::vector<std::string> Scheduler::failures() {
  const Lock lock(mutex_);
  return failures_;
}

std::size_t Scheduler::least_cap() {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (Station& station : stations_) least = std::min(least, station.feeder.budget().cap());
  return least;
}

std::size_t Scheduler::bytes_held() {
  const Lock lock(mutex_);
  std::size_t bytes = 0;
  for (const Station& station : stations_) bytes += station.feeder.bytes_held();
  return bytes;
}

}  // namespace hitweave::flow
