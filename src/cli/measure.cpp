#include "cli/measure.hpp"

#include <fmt/format.h>

#include <chrono>
#include <limits>

#include "quality/statistics.hpp"

namespace hitweave::cli {

Workload::Workload(const io::EventBatch& sample, std::size_t batch_events, const Memory& memory)
    : batch_events_(batch_events), sample_events_(sample.events()) {
  const std::size_t copies = (batch_events + sample_events_ - 1) / sample_events_ + 1;
  const std::size_t hits = sample.hits.rows();
  if (copies * hits > std::numeric_limits<std::int32_t>::max()) {
    throw InputError(fmt::format("a batch of {} such events has too many hits; use a smaller --batch", batch_events));
  }
  for (const Column& column : sample.hits.columns) {
    Column& repeated = events_.hits.columns.emplace_back(column.name(), column.type(), memory);
    repeated.resize(copies * hits);
    repeated.resize(0);
    for (std::size_t copy = 0; copy < copies; ++copy) repeated.append(column, 0, hits);
  }
  for (std::size_t copy = 0; copy < copies; ++copy) {
    for (std::size_t event = 1; event <= sample_events_; ++event) {
      events_.offsets.push_back(static_cast<std::uint32_t>(copy * hits + sample.offsets[event]));
    }
  }
}

Batch Workload::batch(std::size_t turn) {
  const Batch all = events_.view();
  return {all.event_offsets.subspan(turn * batch_events_ % sample_events_, batch_events_ + 1), all.columns};
}

Measurement Workload::measure(Reconstructor& reconstructor, double seconds) {
  std::size_t turn = 0;
  std::vector<double> times;
  std::vector<double> hit_rates;
  const auto run_for = [&](double duration, std::size_t least_batches) {
    times.clear();
    hit_rates.clear();
    for (double spent = 0; spent < duration || times.size() < least_batches; spent += times.back()) {
      const Batch next = batch(turn++);
      const auto started = std::chrono::steady_clock::now();
      reconstructor.run(next);
      times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
      hit_rates.push_back((next.event_offsets.back() - next.event_offsets.front()) / times.back());
    }
  };
  // Buffers reach their size in the first batch and are merged in the second.
  run_for(0.15 * seconds, 2);
  run_for(0.85 * seconds, 3);
  const auto time_at = [&](double share) { return quality::quantile(times, share).value(); };
  return {batch_events_,
          times.size(),
          static_cast<double>(batch_events_) / time_at(0.5),
          quality::median(hit_rates).value(),
          time_at(0.5),
          time_at(0.99),
          time_at(1)};
}

double amdahl_fraction(const std::vector<int>& threads, const std::vector<double>& speedups) {
  double along = 0;
  double norm = 0;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    // Weighted so that it is the speedups that are fitted, not their inverses.
    const double weight = speedups[i] * speedups[i] * speedups[i] * speedups[i];
    const double spared = 1 - 1.0 / threads[i];
    along += weight * spared * (1 - 1 / speedups[i]);
    norm += weight * spared * spared;
  }
  return along / norm;
}

}  // namespace hitweave::cli
