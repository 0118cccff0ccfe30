#include <algorithm>

#include "compute/executor.hpp"

namespace hitweave::compute {
namespace {

/// One host thread feeds a ring of streams, so that an upload, kernels and a download overlap.
class StreamExecutor : public Executor {
 public:
  StreamExecutor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options)
      : Executor(device, algorithm, std::move(shape), options, kStreams, kStreams) {}

  [[nodiscard]] int threads() const override { return 1; }

 private:
  static constexpr std::size_t kStreams = 4;
  static constexpr std::size_t kSearching = 3;  // meanwhile the fourth stream downloads

  /// Large slices fill the device. A middling batch is still cut up, for the sake of the overlap.
  [[nodiscard]] std::size_t slice_hits(std::size_t batch_hits, std::size_t device_scale) const override {
    return std::clamp<std::size_t>(batch_hits / (2 * kStreams), 1 << 18, device_scale << 21);
  }

  [[nodiscard]] std::size_t stretch_hits(std::size_t piece_hits) const override {
    return std::clamp<std::size_t>(piece_hits / kStreams, 1 << 18, 1 << 22);
  }

  void run_slices(const Job& job) override {
    const std::size_t ring = job.plan.in_flight;
    const std::size_t lag = std::min(ring, kSearching) - 1;
    const std::size_t slices = job.portions.size();
    for (std::size_t turn = 0; turn < slices + lag; ++turn) {
      // A parcel's offsets are staged on the host, so it must be idle before it is used again.
      if (turn >= ring && job.on_device) workers_[turn % ring].stream->wait();
      if (turn < slices) start(job, turn, workers_[turn % ring], parcels_[turn % ring]);
      if (turn >= lag) finish(job, (turn - lag) % ring);
    }
  }

  void finish(const Job& job, std::size_t index) {
    Stream& stream = *workers_[index].stream;
    if (!job.on_device) stream.wait();
    complete(workers_[index], parcels_[index]);
    if (job.on_device) return;
    if (outgrows_result(parcels_[index])) {
      for (Worker& worker : workers_) worker.stream->wait();
    }
    place(parcels_[index]);
    deliver(parcels_[index], stream);
  }
};

}  // namespace

std::unique_ptr<Executor> make_stream_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                               const Options& options) {
  return std::make_unique<StreamExecutor>(device, algorithm, std::move(shape), options);
}

}  // namespace hitweave::compute
