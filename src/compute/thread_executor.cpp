#include <tbb/parallel_pipeline.h>
#include <tbb/spin_mutex.h>
#include <tbb/spin_rw_mutex.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "compute/executor.hpp"
#include "core/stop.hpp"
#include "core/threads.hpp"

namespace hitweave::compute {
namespace {

/// Spare parcels let the other threads go on while one that the system has put aside holds up the order.
/// They take memory only once they are used.
constexpr std::size_t kSparesPerThread = 32;

class ThreadExecutor : public Executor {
 public:
  ThreadExecutor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options, std::size_t threads)
      : Executor(device, algorithm, std::move(shape), options, threads, threads + kSparesPerThread * (threads - 1)) {}

  [[nodiscard]] int threads() const override { return static_cast<int>(workers_.size()); }

 private:
  /// Small enough to stay in a core's cache, large enough to fill the lanes of the fits.
  [[nodiscard]] std::size_t slice_hits(std::size_t batch_hits, std::size_t /*device_scale*/) const override {
    return std::clamp<std::size_t>(batch_hits / (4 * workers_.size()), 1 << 11, 1 << 13);
  }

  [[nodiscard]] std::size_t stretch_hits(std::size_t piece_hits) const override {
    return std::clamp<std::size_t>(piece_hits / (2 * workers_.size()), 1 << 16, 1 << 18);
  }

  Worker& own_worker() { return workers_[tbb::this_task_arena::current_thread_index()]; }

  /// The last one returned, which is the likeliest to be in a cache. There are as many as slices in flight.
  Parcel* take_parcel() {
    const tbb::spin_mutex::scoped_lock guard(idle_mutex_);
    Parcel* parcel = idle_.back();
    idle_.pop_back();
    return parcel;
  }

  void run_slices(const Job& job) override {
    idle_.clear();
    for (Parcel& parcel : std::span(parcels_).first(job.plan.in_flight)) idle_.push_back(&parcel);
    tbb::spin_rw_mutex result_moves;
    std::size_t next = 0;

    const auto next_slice = [&](tbb::flow_control& flow) {
      if (next == job.portions.size()) flow.stop();
      return next++;
    };
    const auto reconstruct = stoppable([&](std::size_t slice) {
      Parcel* parcel = take_parcel();
      // Where memory is short, threads take turns with the scratch of a few.
      Worker& worker = job.plan.in_flight < workers_.size() ? workers_[parcel - parcels_.data()] : own_worker();
      start(job, slice, worker, *parcel);
      complete(worker, *parcel);
      return parcel;
    });
    const auto place_in_order = [&](Parcel* parcel) {
      if (job.on_device) return parcel;
      std::unique_lock lock(result_moves, std::defer_lock);
      if (outgrows_result(*parcel)) lock.lock();
      place(*parcel);
      return parcel;
    };
    const auto copy_rows = [&](Parcel* parcel) {
      const std::shared_lock lock(result_moves);
      if (!job.on_device && !job.in_place) deliver(*parcel, *own_worker().stream);
      const tbb::spin_mutex::scoped_lock guard(idle_mutex_);
      idle_.push_back(parcel);
    };
    using tbb::filter_mode;
    host_threads().execute([&] {
      tbb::parallel_pipeline(job.plan.in_flight,
                             tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, next_slice) &
                                 tbb::make_filter<std::size_t, Parcel*>(filter_mode::parallel, reconstruct) &
                                 tbb::make_filter<Parcel*, Parcel*>(filter_mode::serial_in_order, place_in_order) &
                                 tbb::make_filter<Parcel*, void>(filter_mode::parallel, copy_rows));
    });
  }

  std::vector<Parcel*> idle_;
  tbb::spin_mutex idle_mutex_;
};

}  // namespace

std::unique_ptr<Executor> make_thread_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                               const Options& options) {
  return std::make_unique<ThreadExecutor>(device, algorithm, std::move(shape), options,
                                          usable_threads(options.threads));
}

}  // namespace hitweave::compute
