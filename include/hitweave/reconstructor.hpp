#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hitweave/device.hpp"
#include "hitweave/error.hpp"
#include "hitweave/health.hpp"
#include "hitweave/settings.hpp"
#include "hitweave/status.hpp"
#include "hitweave/table.hpp"

namespace hitweave {

std::string_view version();

/// The names of the detectors that this library reconstructs.
std::vector<std::string> detector_names();

/// Everything that a result depends on, besides the hits.
struct Conditions {
  Settings settings;

  /// A setting that names a file, such as `geometry` or `mask`, can be given as a table instead,
  /// under the same key and with the file's columns. The table then takes precedence.
  std::map<std::string, Table, std::less<>> tables;
};

/// The field, or the thresholds of `pf`, have no default. A reconstructor refuses conditions that do not state them.
Conditions default_conditions(std::string_view detector);

/// A borrowed array of one value for each hit.
struct ColumnView {
  std::string_view name;
  Type type;
  const void* data;
  std::size_t size;

  template <class T>
  ColumnView(std::string_view column, std::span<const T> values)
      : name(column), type(type_of<T>()), data(values.data()), size(values.size()) {}
  ColumnView(std::string_view column, Type type_of_values, const void* values, std::size_t count)
      : name(column), type(type_of_values), data(values), size(count) {}
  explicit ColumnView(const Column& column)
      : name(column.name()), type(column.type()), data(column.data()), size(column.size()) {}
};

/// The hits of many events. Event i has the rows from `event_offsets[i]` up to `event_offsets[i + 1]`,
/// in any order. Without offsets and with a stream's columns, it is a whole stream.
struct Batch {
  std::span<const std::uint32_t> event_offsets;
  std::span<const ColumnView> columns;
};

/// How to read the times of a stream's result.
struct StreamTiming {
  std::int64_t origin_ns = 0;          ///< they count from this stamp; 0 unless the stamps are too large for float64
  std::vector<std::int64_t> restarts;  ///< the hits at which the stream's clock began anew
};

struct StageTime {
  std::string stage;
  double seconds;
};

class Source;  // hitweave/pipeline.hpp
class Sink;
struct DeviceBatch;  // hitweave/device_tables.hpp
class DeviceTables;

/// Turns batches of hits into tables, for any detector. One thread at a time may use it; separate
/// reconstructors share nothing. It keeps its buffers from batch to batch.
class Reconstructor {
 public:
  Reconstructor(std::string_view detector, const Conditions& conditions, const Options& options = {});
  Reconstructor(Reconstructor&& other) noexcept;
  Reconstructor& operator=(Reconstructor&& other) noexcept;
  ~Reconstructor();

  /// The result is valid until the next call. Its first table is `events`, with a row for each event.
  /// The rows of the other tables are in event order, and count columns such as `n_tracks` divide them.
  /// A table that `Options::tables` leaves out may be there with the few columns that this, or `health`, needs.
  const Tables& run(const Batch& batch);

  /// Takes all batches of the source to the sink, several at a time. An exception from either ends the run.
  void run(Source& source, Sink& sink);

  /// Queues the work for hits that are in device memory, and returns without waiting for it. The hits must stay until
  /// the queue has passed it. The batch is not cut up, and cannot be a stream.
  [[nodiscard]] DeviceTables enqueue(const DeviceBatch& batch, NativeQueue queue);

  /// The hits in any inputs of `hitweave reco`, for this reconstructor's `run`. The source must not outlive it.
  [[nodiscard]] std::unique_ptr<Source> open_files(const std::vector<std::string>& inputs);

  /// From files to a file, as `hitweave reco` does. An unhealthy run is written too.
  Health run_files(const std::vector<std::string>& inputs, const std::string& output);

  /// For a detector that reads a stream without events: takes the next hits, any number of them, and returns the
  /// results that no later hit can change. `events` has one row, which counts the hits that were settled by this call.
  /// All calls together give the same rows however the stream is cut. An error ends the stream.
  const Tables& push(std::span<const ColumnView> hits);

  /// Ends the stream and returns the results that were left. The next `push` begins a new one.
  const Tables& finish();

  /// Whether the conditions fit the last result. No call throws for bad health. `HealthMonitor` judges many results.
  [[nodiscard]] Health health() const;

  /// Of the stream that was last run or pushed.
  [[nodiscard]] const StreamTiming& stream_timing() const;

  /// Hands over the last result without a copy. `spare` is empty or an earlier one of these, whose memory is used
  /// again.
  [[nodiscard]] Tables take_result(Tables spare = {});

  /// Applies to the following batches, and keeps the buffers. After a failure the old conditions still hold.
  /// A stream has to be finished first.
  void set_conditions(const Conditions& conditions);

  /// Those in use, with their files read and with the values that follow from others.
  [[nodiscard]] const Conditions& conditions() const;

  /// Memory for input columns that the device reads fastest: pinned, for a GPU.
  [[nodiscard]] Memory input_memory() const;

  /// The first of `devices`.
  [[nodiscard]] const DeviceInfo& device() const;
  [[nodiscard]] const std::vector<DeviceInfo>& devices() const;

  /// A sentence for each of several devices that has failed. The others have done its work, and go on without it.
  [[nodiscard]] std::vector<std::string> device_failures() const;

  [[nodiscard]] int threads() const;

  /// The bytes of working memory that are held on the devices.
  [[nodiscard]] std::size_t working_memory() const;

  /// For benchmarks: the seconds that each of `passes` runs takes when the hits are on the device
  /// already and the results stay there.
  std::vector<double> time_on_device(const Batch& batch, int passes);

  /// For benchmarks: the time of each stage when it runs alone, on the CPU on one thread.
  std::vector<StageTime> time_stages(const Batch& batch);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hitweave
