#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "api/hit_stream.hpp"
#include "compute/executor.hpp"
#include "core/detector.hpp"

namespace hitweave {

/// The inside of a `Reconstructor`: a detector's algorithm on a device that is open already.
class Runner {
 public:
  Runner(const Detector& detector, const Conditions& conditions, std::unique_ptr<compute::Device> device,
         const Options& options);

  const Tables& run(const Batch& batch);
  const Tables& push(std::span<const ColumnView> hits) { return pushed_stream().push(hits); }
  const Tables& finish() { return pushed_stream().finish(); }
  void set_conditions(const Conditions& conditions);

  /// Checks a batch and cuts it up. The portions are valid until the next call.
  std::span<const compute::Portion> portions_of(const Batch& batch);

  [[nodiscard]] bool has_open_stream() const { return pushed_ && pushed_->is_open(); }

  /// Drops the stream that is being pushed, after a failure outside of it.
  void abandon_stream() { prepare_streams(); }

  [[nodiscard]] const StreamTiming& stream_timing() const;
  [[nodiscard]] const Detector& detector() const { return detector_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] compute::Device& device() const { return *device_; }
  [[nodiscard]] compute::Executor& executor() const { return *executor_; }

 private:
  [[nodiscard]] bool is_stream(const Batch& batch) const;
  void prepare_streams();
  void use(Conditions conditions);
  void check_columns(const Batch& batch);

  /// An `InputError` for a detector that takes none.
  HitStream& pushed_stream();

  const Detector& detector_;
  std::unique_ptr<compute::Device> device_;
  Conditions conditions_;
  std::unique_ptr<compute::Algorithm> algorithm_;
  std::unique_ptr<compute::Executor> executor_;
  std::vector<ColumnView> columns_;

  /// The stream that is being pushed, and one for batches, which do not disturb it.
  std::optional<HitStream> pushed_, whole_;
  bool last_was_pushed_ = false;
};

}  // namespace hitweave
