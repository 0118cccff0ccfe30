#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "flow/hit_stream.hpp"
#include "flow/lent_queue.hpp"
#include "flow/result_sizes.hpp"
#include "flow/scheduler.hpp"
#include "hitweave/pipeline.hpp"

namespace hitweave::flow {

/// The inside of a `Reconstructor`, which the command and Python use too: a chain of steps on devices that are open
/// already. hitweave/reconstructor.hpp describes the calls that it has as well.
class Pipeline {
 public:
  Pipeline(const Detector& detector, const Conditions& conditions, const compute::Devices& devices,
           const Options& options);
  ~Pipeline();

  const Tables& run(const Batch& batch);
  const Tables& push(std::span<const ColumnView> hits, bool ends);
  void run(Source& source, Sink& sink);
  DeviceTables enqueue(const DeviceBatch& batch, NativeQueue queue);
  Tables take_result(Tables spare = {});
  void set_conditions(const Conditions& conditions);

  std::vector<double> time_on_device(const Batch& batch, int passes);
  std::vector<StageTime> time_stages(const Batch& batch);

  [[nodiscard]] bool has_open_stream() const { return stream_.has_value(); }

  /// Drops the stream that is being pushed, after a failure outside of it.
  void abandon_stream() { stream_.reset(); }

  [[nodiscard]] const Tables& result() const { return result_; }
  [[nodiscard]] const StreamTiming& stream_timing() const { return timing_; }
  [[nodiscard]] const Detector& detector() const { return detector_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] const Options& options() const { return options_; }

  /// For events of `Detector::points`, or of any other form.
  const std::shared_ptr<const Plan>& plan_for(bool is_of_points);
  [[nodiscard]] const Plan& last_plan() const { return *(last_was_of_points_ && point_plan_ ? point_plan_ : plan_); }

  [[nodiscard]] const std::vector<DeviceInfo>& devices() const { return infos_; }
  [[nodiscard]] std::vector<std::string> device_failures() { return scheduler_.failures(); }
  [[nodiscard]] Memory host_memory() const { return host_memory_; }
  [[nodiscard]] HostThreads& host_threads() { return host_threads_; }
  [[nodiscard]] std::size_t working_memory();

  /// Those that run kernels, or feed a GPU.
  [[nodiscard]] int kernel_threads() const { return is_on_host_ ? host_threads_.count() : 1; }

 private:
  [[nodiscard]] bool is_stream(const Batch& batch) const;
  std::vector<ColumnView> event_columns(std::span<const ColumnView> given);
  std::shared_ptr<const Plan> make_plan(const Conditions& conditions, bool is_of_points);
  [[nodiscard]] bool is_learning() const;
  void learn(std::span<const ColumnView> columns, std::size_t first, std::size_t last);
  void use(Conditions conditions);
  const Footprint& footprint_for(std::span<const ColumnView> columns, bool is_stream);

  /// These check a batch and say what is to be done with it. Its result goes into the memory of `spare`.
  void prepare_events(const Batch& batch, PendingBatch& pending);
  void prepare_stream(std::span<const ColumnView> hits, bool ends, std::optional<HitStream>& stream,
                      PendingBatch& pending, std::optional<std::int64_t> clock_ns = std::nullopt);
  void prepare_whole(const Batch& batch, PendingBatch& pending);
  void prepare_input(const Input& input, PendingBatch& pending);
  void adopt_plan(PendingBatch& pending, Tables spare);

  /// Of a batch that is done. Throws its error.
  Tables collect(PendingBatch& pending);
  const Tables& run_now(PendingBatch& pending);

  const Detector& detector_;
  Options options_;
  std::vector<DeviceInfo> infos_;
  bool is_on_host_;
  HostThreads host_threads_;
  std::shared_ptr<compute::RecycledMemory> host_memory_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<LentQueueRuns>> lent_;

  Conditions conditions_;
  std::shared_ptr<const Plan> plan_, stream_plan_, point_plan_;  // the others are made when they are first needed
  bool last_was_of_points_ = false;
  std::vector<std::string_view> footprint_columns_;
  bool footprint_is_of_stream_ = false;
  std::optional<Footprint> footprint_;

  ResultSizes result_sizes_;
  std::optional<HitStream> stream_;
  Tables result_;
  StreamTiming timing_;
};

/// Such as "cpu (avx512, 16 threads) on AMD EPYC".
std::string describe_devices(std::span<const DeviceInfo> devices, int threads);

}  // namespace hitweave::flow
