#include "cli/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <deque>
#include <functional>
#include <limits>

#include "compute/drivers.hpp"
#include "hitweave/device_tables.hpp"
#include "hitweave/pipeline.hpp"
#include "io/compact_stream.hpp"
#include "quality/statistics.hpp"

namespace hitweave::cli {
namespace {

/// Moves each copy of a stream to where the one before it ends, after a pause as long as PANDA's between bursts.
void lay_end_to_end(std::span<double> times, std::size_t hits_per_copy) {
  constexpr double kPauseNs = 400;
  std::vector<double> usable;
  std::copy_if(times.begin(), times.begin() + static_cast<std::ptrdiff_t>(hits_per_copy), std::back_inserter(usable),
               [](double time) { return std::isfinite(time); });
  const double period = quality::quantile(usable, 1).value_or(0) - quality::quantile(usable, 0).value_or(0) + kPauseNs;
  for (std::size_t hit = hits_per_copy; hit < times.size(); ++hit) times[hit] = times[hit - hits_per_copy] + period;
}

/// The source and the sink of a timed run. It counts the batches that end while the pipeline is full.
class Treadmill : public Source, public Sink {
 public:
  Treadmill(std::function<Batch(std::size_t turn)> batch, double seconds)
      : batch_(std::move(batch)), seconds_(seconds) {}

  std::optional<Input> next() override {
    if (is_over_) return std::nullopt;
    ++submitted_;
    const Batch own = batch_(submitted_);
    const auto columns = std::make_shared<std::vector<ColumnView>>(own.columns.begin(), own.columns.end());
    return Input{{own.event_offsets, *columns}, columns, true};
  }

  void take(Output /*output*/) override {
    if (is_over_) return;
    const double now = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
    ++ended_;
    // By then the pipeline has been full twice, and its results have all the memory that they need.
    most_in_flight_ = std::max(most_in_flight_, submitted_ - ended_ + 1);
    if (warm_batches_ == 0 && ended_ > 2 * most_in_flight_ && now >= 0.3 * seconds_) {
      warm_batches_ = ended_;
      warm_at_ = now;
    }
    if (warm_batches_ == 0 || ended_ < warm_batches_ + 3 || now < warm_at_ + 0.7 * seconds_) return;
    rate_ = static_cast<double>(ended_ - warm_batches_) / (now - warm_at_);
    is_over_ = true;
  }

  [[nodiscard]] double batches_per_second() const { return rate_; }

 private:
  std::function<Batch(std::size_t)> batch_;
  double seconds_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::atomic<std::size_t> submitted_ = 0;
  std::atomic<bool> is_over_ = false;
  std::size_t ended_ = 0, most_in_flight_ = 0, warm_batches_ = 0;
  double warm_at_ = 0, rate_ = 0;
};

std::shared_ptr<compute::Device> device_of(const Reconstructor& reconstructor) {
  const DeviceInfo& info = reconstructor.device();
  return compute::open_devices({info.backend, info.index, 0, info.isa}).front();
}

/// A copy of a batch in a device's memory.
class UploadedBatch {
 public:
  UploadedBatch(std::shared_ptr<compute::Device> device, const Batch& on_host)
      : device_(std::move(device)), columns_(on_host.columns.begin(), on_host.columns.end()) {
    const std::uint32_t first = on_host.event_offsets.front();
    for (const std::uint32_t offset : on_host.event_offsets) offsets_.push_back(offset - first);
    for (ColumnView& column : columns_) {
      const std::size_t width = size_of(column.type);
      const std::byte* values = static_cast<const std::byte*>(column.data) + first * width;
      column.data = held_.emplace_back(device_->upload(values, offsets_.back() * width)).get();
    }
    held_.push_back(device_->upload(offsets_.data(), offsets_.size() * sizeof(std::uint32_t)));
  }

  DeviceBatch first_events(std::size_t events) {
    for (ColumnView& column : columns_) column.size = offsets_[events];
    return {{reinterpret_cast<const std::uint32_t*>(held_.back().get()), events + 1}, columns_};
  }

 private:
  std::shared_ptr<compute::Device> device_;
  std::vector<ColumnView> columns_;
  std::vector<std::uint32_t> offsets_;
  std::vector<compute::DeviceMemory> held_;
};

}  // namespace

std::size_t units_in(const io::EventBatch& sample) { return sample.is_stream() ? sample.hits.rows() : sample.events(); }

Workload::Workload(const io::EventBatch& sample, double hits_per_row, std::size_t batch_events, const Memory& memory,
                   double counter_ns)
    : hits_per_row_(hits_per_row), batch_events_(batch_events), sample_events_(units_in(sample)) {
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
  if (sample.is_stream()) {
    events_.offsets.clear();
    lay_end_to_end(events_.hits.columns.back().values<double>(), hits);
    if (counter_ns > 0) events_.hits = io::compacted(events_.hits, counter_ns, memory);
    return;
  }
  for (std::size_t copy = 0; copy < copies; ++copy) {
    for (std::size_t event = 1; event <= sample_events_; ++event) {
      events_.offsets.push_back(static_cast<std::uint32_t>(copy * hits + sample.offsets[event]));
    }
  }
}

Batch Workload::batch(std::size_t turn) {
  const Batch all = events_.view();
  const std::size_t first = turn * batch_events_ % sample_events_;
  if (!events_.is_stream()) return {all.event_offsets.subspan(first, batch_events_ + 1), all.columns};
  for (ColumnView& column : events_.views) {
    column.data = static_cast<const std::byte*>(column.data) + first * size_of(column.type);
    column.size = batch_events_;
  }
  return all;
}

Measurement Workload::measure(Reconstructor& reconstructor, double seconds) {
  return measure(seconds, [&](std::size_t turn) { reconstructor.run(batch(turn)); });
}

Measurement Workload::measure(double seconds, const std::function<void(std::size_t turn)>& run) {
  std::size_t turn = 0;
  std::vector<double> times;
  std::vector<double> hit_rates;
  const auto run_for = [&](double duration, std::size_t least_batches) {
    times.clear();
    hit_rates.clear();
    for (double spent = 0; spent < duration || times.size() < least_batches; spent += times.back()) {
      const Batch next = batch(turn);
      const auto started = std::chrono::steady_clock::now();
      run(turn++);
      times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
      const auto& offsets = next.event_offsets;
      const std::size_t hits = offsets.empty() ? batch_events_ : offsets.back() - offsets.front();
      hit_rates.push_back(hits_per_row_ * static_cast<double>(hits) / times.back());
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

double Workload::back_to_back_rate(Reconstructor& reconstructor, double seconds) {
  Treadmill treadmill([this](std::size_t turn) { return batch(turn); }, seconds);
  reconstructor.run(treadmill, treadmill);
  return treadmill.batches_per_second() * static_cast<double>(batch_events_);
}

Measurement Workload::measure_in_device_memory(Reconstructor& reconstructor, double seconds) {
  // Enough different batches to show the spread, and few enough to hold at once.
  constexpr std::size_t kMostBatches = 256;
  const std::shared_ptr<compute::Device> device = device_of(reconstructor);
  std::deque<UploadedBatch> batches;
  for (std::size_t turn = 0; turn < std::clamp<std::size_t>(sample_events_ / batch_events_, 1, kMostBatches); ++turn)
    batches.emplace_back(device, batch(turn));
  return measure(seconds, [&](std::size_t turn) {
    const DeviceBatch own = batches[turn % batches.size()].first_events(batch_events_);
    reconstructor.enqueue(own, nullptr).wait();
  });
}

double Workload::device_memory_rate(Reconstructor& reconstructor, double seconds) {
  UploadedBatch uploaded(device_of(reconstructor), batch(0));
  std::size_t events = batch_events_;
  const auto seconds_for = [&](std::size_t batches) {
    const DeviceBatch own = uploaded.first_events(events);
    const auto started = std::chrono::steady_clock::now();
    for (std::size_t i = 1; i < batches; ++i) static_cast<void>(reconstructor.enqueue(own, nullptr));
    static_cast<void>(reconstructor.enqueue(own, nullptr).rows("events"));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  };
  for (;; events /= 2) {
    try {
      seconds_for(1);
      break;
    } catch (const Error& /*too_large*/) {
      if (events == 1) throw;
    }
  }
  const auto batches = static_cast<std::size_t>(seconds / seconds_for(1)) + 1;
  return static_cast<double>(batches * events) / seconds_for(batches);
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
