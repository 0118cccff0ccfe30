#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compute/algorithm.hpp"
#include "compute/device.hpp"
#include "compute/memory_budget.hpp"
#include "compute/portion.hpp"
#include "compute/timeline.hpp"

namespace hitweave::compute {

/// Takes portions of the input through the stages, keeps several in flight, and joins their results in order.
class Executor {
 public:
  /// `shape` has the result's tables, without rows.
  Executor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options, std::size_t workers,
           std::size_t parcels);
  virtual ~Executor() = default;

  /// Portions of whole events, sized for this device. They are valid until the next call.
  std::span<const Portion> cut(const Batch& batch);

  /// The sizes that suit this device for portions of a stream.
  [[nodiscard]] Timeline::Sizes stream_sizes(std::size_t piece_hits) const;

  /// If the device runs out of memory, `cut` is called again for smaller portions.
  Tables& run(const std::function<std::span<const Portion>()>& cut);

  [[nodiscard]] const Tables& result() const { return result_; }

  /// See `Reconstructor::take_result`.
  Tables take_result(Tables spare);

  /// For the following runs. It must have the same result tables.
  void use(const Algorithm& algorithm) { algorithm_ = &algorithm; }

  /// The portions must share their columns.
  std::vector<double> time_on_device(std::span<const Portion> portions, int passes);
  std::vector<StageTime> time_stages(std::span<const Portion> portions);

  [[nodiscard]] virtual int threads() const = 0;
  [[nodiscard]] std::size_t bytes_held() const;

  /// The host's threads that `Options::threads` allows. Reading and writing share them with the kernels.
  [[nodiscard]] tbb::task_arena& host_threads() { return host_threads_; }

 protected:
  /// A stream and the scratch memory of the slice that it is working on.
  struct Worker {
    Arena scratch;
    std::unique_ptr<Stream> stream;  // declared last, so that its work ends before the memory goes
  };

  /// A slice from its start until its rows are in the result.
  struct Parcel {
    Arena memory;
    Slice slice;
    Column offsets, clocks, row_counts;  // on the host
    std::vector<std::size_t> first_rows = {};

    // The copies that deliver it.
    std::vector<void*> to = {};
    std::vector<const void*> from = {};
    std::vector<std::size_t> bytes = {};
  };

  struct Job {
    std::span<const Portion> portions;
    bool on_device;  ///< the hits are in device memory already, and results stay there
    MemoryBudget::Plan plan;
    bool in_place = false;  ///< the kernels write straight into the result, as those of a lone thread can
  };

  /// Takes every slice through `start` and `complete`, and unless `job.on_device` through `place` and `deliver`.
  /// Only the first `job.plan.in_flight` parcels and workers may be started.
  virtual void run_slices(const Job& job) = 0;

  /// The hits in a slice when memory is no object.
  [[nodiscard]] virtual std::size_t slice_hits(std::size_t batch_hits, std::size_t device_scale) const = 0;

  /// The same for a stream, whose slices are longer because they overlap.
  [[nodiscard]] virtual std::size_t stretch_hits(std::size_t piece_hits) const = 0;

  /// Queues a slice's upload, its stages, and the download of its row counts.
  void start(const Job& job, std::size_t slice, Worker& worker, Parcel& parcel);

  /// For an algorithm that counts first: waits for the counts, and queues the last stages.
  void complete(Worker& worker, Parcel& parcel);

  /// Whether `place` would move the result in memory.
  [[nodiscard]] bool outgrows_result(const Parcel& parcel) const;

  /// Appends the slice's rows to the result, once its counts have arrived.
  void place(Parcel& parcel);

  /// Queues the copies into those rows.
  void deliver(Parcel& parcel, Stream& stream);

  std::vector<Parcel> parcels_;
  std::vector<Worker> workers_;  // after the parcels, whose memory the streams use too

 private:
  [[nodiscard]] Tables empty_result() const;
  Job prepare(std::span<const Portion> portions, bool on_device);
  void release_memory();
  void run_to_end(const Job& job);
  [[nodiscard]] static std::size_t rows_of(const Parcel& parcel, std::size_t table);

  Device& device_;
  tbb::task_arena host_threads_;
  const Algorithm* algorithm_;
  MemoryBudget budget_;
  std::size_t holders_ = 0;  // the slices in flight that the arenas have grown for
  const Tables shape_;
  Tables result_;
  std::vector<Portion> portions_;
};

/// Threads that each take a slice through all stages, or streams that overlap copies and kernels.
std::unique_ptr<Executor> make_thread_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                               const Options& options);
std::unique_ptr<Executor> make_stream_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                               const Options& options);

/// The one that suits the device.
std::unique_ptr<Executor> make_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                        const Options& options);

}  // namespace hitweave::compute
