// What a pipeline offers to benchmarks.

#include <chrono>

#include "flow/pipeline.hpp"

namespace hitweave::flow {

std::vector<double> Pipeline::time_on_device(const Batch& batch, int passes) {
  PendingBatch pending;
  prepare_whole(batch, pending);
  pending.stays_on_device = true;
  adopt_plan(pending, {});
  if (!pending.timing.restarts.empty()) throw InputError("a stream whose clock restarts cannot be timed on the device");
  const std::shared_ptr<compute::Device> device = scheduler_.sound_devices().front();
  if (!device) throw Error("the first device has failed");
  std::vector<compute::DeviceMemory> uploaded;
  for (ColumnView& column : pending.columns)
    column.data = uploaded.emplace_back(device->upload(column.data, column.size * size_of(column.type))).get();
  for (HitRange& range : pending.ranges) range.columns = pending.columns;
  std::vector<double> seconds;
  for (int pass = 0; pass < passes; ++pass) {
    const auto started = std::chrono::steady_clock::now();
    scheduler_.run(pending);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
    if (pending.error) std::rethrow_exception(pending.error);
  }
  return seconds;
}

std::vector<StageTime> Pipeline::time_stages(const Batch& batch) {
  if (!scheduler_.sound_devices().front()) throw Error("the first device has failed");
  compute::StageClock clock;
  PendingBatch pending;
  prepare_whole(batch, pending);
  pending.stage_clock = &clock;
  run_now(pending);
  return clock.times();
}

}  // namespace hitweave::flow
