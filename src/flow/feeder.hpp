#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <thread>
#include <vector>

#include "compute/bound_slice.hpp"
#include "flow/host_threads.hpp"
#include "flow/memory_budget.hpp"
#include "flow/pending_batch.hpp"

namespace hitweave::flow {

/// A queue, and the scratch memory of the slice that it is working on.
struct Worker {
  compute::Arena scratch;
  std::unique_ptr<compute::Queue> queue;  // declared later, so that its work ends before the memory goes
  std::thread::id last_thread = {};
};

/// A slice from its start until its rows are in the result.
struct Slot {
  enum class Stage : std::uint8_t { computing, counted, placed, downloading };

  compute::Arena tables;
  Column offsets, clocks, row_counts;  // on the host, in memory that a queue copies without blocking
  compute::BoundSlice slice = {};

  PendingBatch* batch = nullptr;
  HitRange hits = {};
  Stage stage = Stage::computing;
  Worker* worker = nullptr;
  std::thread::id last_thread = {};
  bool is_tight = false;
  bool is_for_all_threads = false;
  bool is_in_place = false;  ///< the kernels write straight into the result, as those of a lone thread or slice can

  /// Where its rows go in each of the result's tables.
  std::vector<std::size_t> first_rows = {};

  // The copies that download them.
  std::vector<const void*> columns = {}, from = {};
  std::vector<void*> to = {};
  std::vector<std::size_t> bytes = {};

  /// Once it is counted.
  [[nodiscard]] std::size_t rows_in(const Table& table) const;
};

/// One device's share of the work: its queues, its memory, and the slices that it has in flight. The scheduler calls
/// `start` and `download` without its lock, and everything else with it.
class Feeder {
 public:
  /// `index` is the device's place in every plan, which has `n_devices`.
  Feeder(std::shared_ptr<compute::Device> device, std::size_t index, std::size_t n_devices, HostThreads& host_threads,
         std::size_t memory_cap, Memory host_memory);

  /// A device that is short of work gets a new slice before its running ones are checked.
  [[nodiscard]] bool is_short_of_work() const;

  /// Cuts the next slice off the batch, if there is room for it now. If there never will be, this throws.
  Slot* take(PendingBatch& batch, bool is_only_batch);

  /// Queues the slice's upload, its steps, and the download of its row counts.
  void start(Slot& slot);

  /// The row counts have arrived.
  void note_counted(Slot& slot);

  /// Queues the copies into the slice's rows of the result.
  void download(Slot& slot) const;

  void give_back(Slot& slot);

  [[nodiscard]] compute::Device& device() const { return *device_; }
  [[nodiscard]] bool is_on_host() const { return is_on_host_; }
  [[nodiscard]] MemoryBudget& budget() { return budget_; }
  [[nodiscard]] std::size_t bytes_held() const;

  /// The oldest comes first.
  [[nodiscard]] const std::vector<Slot*>& in_flight() const { return in_flight_; }

 private:
  [[nodiscard]] bool has_room_for_work(const PendingBatch& batch) const;
  [[nodiscard]] Cut cut(const PendingBatch& batch, bool is_only_batch) const;
  Slot& open_slot();
  void release_memory();

  std::shared_ptr<compute::Device> device_;
  bool is_on_host_;
  HostThreads& kernel_threads_;
  std::size_t index_, n_devices_, host_threads_;
  Memory host_memory_;
  MemoryBudget budget_;

  std::deque<Slot> slots_;
  std::deque<Worker> workers_;  // after the slots, whose memory the queues use too
  std::vector<Slot*> in_flight_, idle_slots_;
  std::vector<Worker*> idle_workers_;
};

}  // namespace hitweave::flow
