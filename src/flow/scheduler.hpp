#pragma once

#include <tbb/spin_mutex.h>
#include <tbb/task_group.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "compute/recycled_memory.hpp"
#include "flow/feeder.hpp"
#include "flow/host_threads.hpp"

namespace hitweave::flow {

/// The single queue of batches from which all devices take their slices. A device that fails leaves its batches to the
/// others, and one that runs out of memory does them again in smaller slices.
///
/// Any host thread may work for a CPU. A GPU has one thread at a time, which polls its queues: one of its own, or that
/// of a caller who would otherwise only wait.
class Scheduler {
 public:
  Scheduler(const compute::Devices& devices, HostThreads& host_threads, std::size_t memory_cap,
            std::shared_ptr<compute::RecycledMemory> host_memory);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() noexcept;

  /// Returns at once. The batch must stay until `wait` has returned for it.
  void submit(PendingBatch& batch);

  /// Until the batch has its result or its error, and nothing reads its hits any more.
  void wait(PendingBatch& batch);

  /// `submit` and `wait` in one call, which involves no other thread where that is faster.
  void run(PendingBatch& batch);

  /// Makes `wait` return soon.
  void cancel(PendingBatch& batch);

  /// Leaves the work of a device that has failed to the others. False if there are none.
  bool give_up(std::size_t device, const Error& cause);

  /// Null for those that have failed.
  [[nodiscard]] compute::Devices sound_devices();
  [[nodiscard]] std::vector<std::string> failures();
  [[nodiscard]] std::size_t least_cap();
  [[nodiscard]] std::size_t bytes_held();

 private:
  using Lock = std::unique_lock<tbb::spin_mutex>;

  struct Station {
    Feeder feeder;
    std::shared_ptr<compute::Device> device;
    bool has_failed = false;
    bool is_tended = false;
    std::shared_ptr<void> selection = nullptr;  ///< of the thread that tends it
  };

  // Each of these is entered and left with the lock held.
  void enter(PendingBatch& batch);
  void wait(PendingBatch& batch, Lock& lock, Station* to_tend);
  bool advance(Station& station, Lock& lock);
  bool download_one(Station& station, Lock& lock, bool of_any_thread);
  bool start_one(Station& station, Lock& lock);
  bool poll(Station& station, Lock& lock);
  bool advance_on_host(Lock& lock);
  bool tend(Station& station, Lock& lock, const PendingBatch* until);
  Slot* take(Station& station);
  bool attempt(Station& station, Slot& slot, Lock& lock, const std::function<void()>& action);
  void handle_failure(Station& station, const Slot& slot, const std::exception_ptr& cause);
  bool give_up(Station& station, const Error& cause);
  void arrive(Station& station, Slot& slot);
  void retire(Station& station, Slot& slot);
  void recall(PendingBatch& batch, const std::exception_ptr& error);
  void settle(PendingBatch& batch);
  void call_helper();
  void start_gpu_threads();
  void sleep(Lock& lock);
  void wake();

  HostThreads& host_threads_;
  std::shared_ptr<compute::RecycledMemory> host_memory_;
  std::deque<Station> stations_;
  std::deque<PendingBatch*> batches_;
  std::vector<std::string> failures_;

  tbb::spin_mutex mutex_;
  std::condition_variable_any changed_;
  int sleepers_ = 0, helpers_ = 0;
  std::size_t host_turn_ = 0;
  bool has_host_device_ = false, is_closing_ = false;

  tbb::task_group_context helpers_context_{tbb::task_group_context::isolated};
  tbb::task_group helper_tasks_{helpers_context_};
  std::vector<std::thread> gpu_threads_;
};

}  // namespace hitweave::flow
