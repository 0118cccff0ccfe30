#pragma once

// Timing a reconstructor on a sample, as `bench` does.

#include <cstddef>
#include <functional>
#include <vector>

#include "io/event_reader.hpp"

namespace hitweave::cli {

struct Measurement {
  std::size_t batch_events = 0;
  std::size_t batches = 0;
  double events_per_s = 0;
  double hits_per_s = 0;
  double median_seconds = 0;
  double p99_seconds = 0;
  double max_seconds = 0;
};

/// The number of events. A stream has none, so here and below its hits stand in for them.
std::size_t units_in(const io::EventBatch& sample);

/// The sample's events, repeated in the memory that the device reads fastest.
class Workload {
 public:
  /// With a `counter_ns`, a stream is given in its compact form.
  Workload(const io::EventBatch& sample, double hits_per_row, std::size_t batch_events, const Memory& memory,
           double counter_ns);

  /// Successive batches start at different events of the sample.
  Batch batch(std::size_t turn);

  /// Host to host, for about `seconds` after a warm-up.
  Measurement measure(Reconstructor& reconstructor, double seconds);

  /// Events a second from host to host, with each batch submitted before those before it have ended.
  double back_to_back_rate(Reconstructor& reconstructor, double seconds);

  /// Events a second from and to memory of the first device, with batch after batch on one queue. Where a batch is too
  /// large for that, it is halved.
  double device_memory_rate(Reconstructor& reconstructor, double seconds);

  /// The same with one batch at a time, from the call until the host knows that its tables are complete.
  Measurement measure_in_device_memory(Reconstructor& reconstructor, double seconds);

 private:
  /// Times `run(batch)` for about `seconds` after a warm-up.
  Measurement measure(double seconds, const std::function<void(std::size_t turn)>& run);

  io::EventBatch events_;
  double hits_per_row_;
  std::size_t batch_events_;
  std::size_t sample_events_;
};

/// The parallel fraction p of Amdahl's law, 1 / speedup = 1 - p + p / threads, by least squares.
double amdahl_fraction(const std::vector<int>& threads, const std::vector<double>& speedups);

}  // namespace hitweave::cli
