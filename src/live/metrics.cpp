#include "live/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace hitweave::live {
namespace {

struct Meaning {
  std::string_view name, help, label = {};
};

constexpr std::array<Meaning, static_cast<std::size_t>(Metric::health_figure) + 1> kMeanings{{
    {"messages_taken_total", "Messages of hits that went into a batch"},
    {"messages_repeated_total", "Messages that were passed over, because they had been taken before"},
    {"messages_refused_total", "Messages that were refused", "reason"},
    {"producer_disconnections_total", "Producers that left, or were cut off for a frame beyond the hard limit"},
    {"keys_refused_total", "Connections with a key that is not in the folder"},
    {"events_total", "Events that were reconstructed"},
    {"hits_total", "Hits that were reconstructed"},
    {"rows_total", "Rows that were published", "table"},
    {"events_flagged_total", "Events with a status"},
    {"batches_total", "Batches that were closed", "closed_by"},
    {"batches_failed_total", "Batches that could not be reconstructed"},
    {"results_delivered_total", "Results that all consumers have acknowledged"},
    {"results_dropped_total", "Results that were given up at the end"},
    {"consumers_forgotten_total", "Consumers that were silent for too long"},
    {"held_back_seconds_total", "Time for which slow or absent consumers held the feed back"},
    {"consumers", "Consumers for which results are kept"},
    {"results_kept", "Results that wait for an acknowledgement"},
    {"bytes_kept", "The size of those"},
    {"healthy", "1 or 0 for the latest hits; NaN while there are too few to judge"},
    {"health_figure", "The shares on which that verdict rests", "figure"},
}};

}  // namespace

void Metrics::add(Metric metric, double more, const std::string& label) {
  const std::scoped_lock lock(mutex_);
  values_[metric][label] += more;
}

void Metrics::set(Metric metric, double value) {
  const std::scoped_lock lock(mutex_);
  values_[metric][""] = value;
}

void Metrics::set_health(const Health& health) {
  const std::scoped_lock lock(mutex_);
  values_[Metric::healthy][""] =
      health.verdict == Verdict::unjudged ? std::nan("") : (health.verdict == Verdict::healthy ? 1.0 : 0.0);
  values_[Metric::health_figure] = health.figures;
}

void Metrics::add_latency(double seconds) {
  const std::scoped_lock lock(mutex_);
  ++latencies_.at(std::ranges::lower_bound(kLatencyBounds, seconds) - kLatencyBounds.begin());
  latency_sum_ += seconds;
}

std::uint64_t Metrics::total(Metric metric) const {
  const std::scoped_lock lock(mutex_);
  double sum = 0;
  if (const auto found = values_.find(metric); found != values_.end()) {
    for (const auto& [label, value] : found->second) sum += value;
  }
  return static_cast<std::uint64_t>(sum);
}

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text;
  const auto introduce = [&](std::string_view name, std::string_view help, std::string_view type) {
    text += fmt::format("# HELP hitweave_{0} {1}\n# TYPE hitweave_{0} {2}\n", name, help, type);
  };
  for (std::size_t index = 0; index < kMeanings.size(); ++index) {
    const auto& [name, help, label] = kMeanings.at(index);
    introduce(name, help, name.ends_with("_total") ? "counter" : "gauge");
    const auto found = values_.find(static_cast<Metric>(index));
    if (found == values_.end()) {
      if (label.empty()) text += fmt::format("hitweave_{} 0\n", name);
      continue;
    }
    for (const auto& [own, value] : found->second) {
      text += fmt::format("hitweave_{}{} {}\n", name, label.empty() ? "" : fmt::format("{{{}=\"{}\"}}", label, own),
                          std::isnan(value) ? "NaN" : fmt::to_string(value));
    }
  }
  introduce("latency_seconds", "From reading a batch's first message to its result being ready to send", "histogram");
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < latencies_.size(); ++bucket) {
    count += latencies_.at(bucket);
    text += fmt::format("hitweave_latency_seconds_bucket{{le=\"{}\"}} {}\n",
                        bucket < kLatencyBounds.size() ? fmt::to_string(kLatencyBounds.at(bucket)) : "+Inf", count);
  }
  return text +
         fmt::format("hitweave_latency_seconds_sum {}\nhitweave_latency_seconds_count {}\n", latency_sum_, count);
}

}  // namespace hitweave::live
