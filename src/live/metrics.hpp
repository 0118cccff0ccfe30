#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "hitweave/health.hpp"

namespace hitweave::live {

/// In the order of the table in metrics.cpp, which has their names and meanings.
enum class Metric : std::uint8_t {
  messages_taken,
  messages_repeated,
  messages_refused,
  producers_lost,
  keys_refused,
  events,
  hits,
  rows,
  events_flagged,
  batches,
  batches_failed,
  results_delivered,
  results_dropped,
  consumers_forgotten,
  held_back_seconds,
  consumers,
  results_kept,
  bytes_kept,
  healthy,
  health_figure,
};

/// What a server counts. Any thread may call it.
class Metrics {
 public:
  /// `label` is the value of the metric's one label, if it has one.
  void add(Metric metric, double more = 1, const std::string& label = "");
  void set(Metric metric, double value);
  void set_health(const Health& health);
  void add_latency(double seconds);

  /// Over all its labels.
  [[nodiscard]] std::uint64_t total(Metric metric) const;

  /// In Prometheus' text format.
  [[nodiscard]] std::string text() const;

 private:
  static constexpr std::array kLatencyBounds{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05,
                                             0.1,    0.2,   0.5,   1.0,   2.0,  5.0};

  mutable std::mutex mutex_;
  std::map<Metric, std::map<std::string, double>> values_;
  std::array<std::uint64_t, kLatencyBounds.size() + 1> latencies_{};
  double latency_sum_ = 0;
};

}  // namespace hitweave::live
