#include <tbb/concurrent_queue.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "compute/executor.hpp"

namespace hitweave::compute {
namespace {

int usable_threads(int wanted) {
  const int all = tbb::info::default_concurrency();
  return wanted > 0 ? std::min(wanted, all) : all;
}

class ThreadExecutor : public Executor {
 public:
  ThreadExecutor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options)
      : Executor(device, algorithm, std::move(shape), options), arena_(usable_threads(options.threads)) {
    // Spare parcels let a thread go on while an earlier, slower slice holds up the order.
    const auto workers = static_cast<std::size_t>(arena_.max_concurrency());
    add_workers(workers, 3 * workers - 2);
  }

  [[nodiscard]] int threads() const override { return arena_.max_concurrency(); }

 private:
  /// Small enough to stay in a core's cache, large enough to fill the lanes of the fits.
  [[nodiscard]] std::size_t slice_hits(std::size_t batch_hits) const override {
    return std::clamp<std::size_t>(batch_hits / (4 * workers_.size()), 1 << 11, 1 << 13);
  }

  Worker& own_worker() { return workers_[tbb::this_task_arena::current_thread_index()]; }

  void run_slices(const Job& job) override {
    tbb::concurrent_queue<Parcel*> idle;
    for (Parcel& parcel : parcels_) idle.push(&parcel);
    std::shared_mutex result_moves;
    std::size_t next = 0;

    const auto next_slice = [&](tbb::flow_control& flow) {
      if (next == slices()) flow.stop();
      return next++;
    };
    const auto reconstruct = [&](std::size_t slice) {
      Parcel* parcel = nullptr;
      idle.try_pop(parcel);  // there are as many parcels as slices in flight
      start(job, slice, own_worker(), *parcel);
      return parcel;
    };
    const auto place_in_order = [&](Parcel* parcel) {
      if (job.on_device) return parcel;
      std::unique_lock lock(result_moves, std::defer_lock);
      if (outgrows_result(*parcel)) lock.lock();
      place(*parcel);
      return parcel;
    };
    const auto copy_rows = [&](Parcel* parcel) {
      const std::shared_lock lock(result_moves);
      if (!job.on_device) deliver(*parcel, *own_worker().stream);
      idle.push(parcel);
    };
    using tbb::filter_mode;
    arena_.execute([&] {
      tbb::parallel_pipeline(parcels_.size(),
                             tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, next_slice) &
                                 tbb::make_filter<std::size_t, Parcel*>(filter_mode::parallel, reconstruct) &
                                 tbb::make_filter<Parcel*, Parcel*>(filter_mode::serial_in_order, place_in_order) &
                                 tbb::make_filter<Parcel*, void>(filter_mode::parallel, copy_rows));
    });
  }

  tbb::task_arena arena_;
};

}  // namespace

std::unique_ptr<Executor> make_thread_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                               const Options& options) {
  return std::make_unique<ThreadExecutor>(device, algorithm, std::move(shape), options);
}

}  // namespace hitweave::compute
