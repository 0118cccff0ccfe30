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
  void set_conditions(const Conditions& conditions);

  /// Checks a batch and cuts it up. The portions are valid until the next call.
  std::span<const compute::Portion> portions_of(const Batch& batch);

  /// An `InputError` for a detector that takes none.
  HitStream& pushed_stream();

  [[nodiscard]] compute::Device& device() const { return *device_; }
  [[nodiscard]] compute::Executor& executor() const { return *executor_; }

 private:
  [[nodiscard]] bool is_stream(const Batch& batch) const;
  void prepare_streams();

  const Detector& detector_;
  std::unique_ptr<compute::Device> device_;
  int wanted_threads_;
  std::unique_ptr<compute::Algorithm> algorithm_;
  std::unique_ptr<compute::Executor> executor_;
  std::vector<ColumnView> columns_;

  /// The stream that is being pushed, and one for batches, which do not disturb it.
  std::optional<HitStream> pushed_, whole_;
};

}  // namespace hitweave
