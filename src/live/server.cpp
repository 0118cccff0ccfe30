#include "live/server.hpp"

#include <fmt/format.h>

#include <random>

#include "core/keys.hpp"
#include "live/intake.hpp"
#include "live/metrics_page.hpp"
#include "live/outlet.hpp"

namespace hitweave::live {
namespace {

/// Judges the latest hits, as a fault would take long to show in the sums of a whole run.
class RecentHealth {
 public:
  RecentHealth(const flow::Pipeline& pipeline, const ServerOptions& options, Metrics& metrics)
      : unused_(pipeline.detector().name, pipeline.conditions().settings),
        monitor_(unused_),
        options_(options),
        metrics_(metrics) {
    metrics_.set_health({});
  }

  void add(const Tables& result) {
    constexpr std::chrono::seconds kSpan{10};
    monitor_.add(result);
    if (verdict_ != Verdict::unjudged && Clock::now() < since_ + kSpan) return;
    const Health health = monitor_.health();
    if (health.verdict == Verdict::unjudged) return;
    metrics_.set_health(health);
    if (std::exchange(verdict_, health.verdict) != health.verdict) {
      for (const std::string& line : flow::describe(health)) options_.say(line);
    }
    monitor_ = unused_;
    since_ = Clock::now();
  }

  [[nodiscard]] Verdict verdict() const { return verdict_; }

 private:
  HealthMonitor unused_, monitor_;
  const ServerOptions& options_;
  Metrics& metrics_;
  Verdict verdict_ = Verdict::unjudged;
  Clock::time_point since_;
};

/// Gives results the keys that files have, counts them, and hands them to the outlet.
class Publisher : public Sink {
 public:
  Publisher(const ServerOptions& options, flow::Pipeline& pipeline, Outlet& outlet, Metrics& metrics)
      : options_(options),
        detector_(pipeline.detector()),
        plan_(pipeline.plan_for(false)),
        outlet_(outlet),
        metrics_(metrics),
        health_(pipeline, options, metrics),
        tally_(detector_, pipeline.conditions().settings) {}

  void take(Output output) override {
    const auto* batch = static_cast<const LiveBatch*>(output.input.owner.get());
    const bool is_stream = batch == nullptr || batch->is_stream();
    const bool ends = output.input.ends_stream;
    const flow::Plan& plan = is_stream ? *plan_ : *batch->plan;
    Table keys{"", {is_stream ? Column("event", std::vector<std::int64_t>{0}) : batch->numbers}};
    if (!is_stream && batch->has_runs) keys.columns.push_back(batch->runs);
    count(output.tables, keys.columns.front(), is_stream && !ends);

    if (batch != nullptr && batch->begins_stream) rows_before_.clear();
    Tables tables = with_keys(std::move(output.tables), plan.result, keys, is_stream ? &rows_before_ : nullptr);
    if (is_stream) add_counts_of(tables["events"], 0, 1, plan.result, rows_before_);
    if (!is_stream) {
      for (const Column& label : batch->labels.columns) tables.tables.front().columns.push_back(label);
    }
    if (is_stream && !ends && has_nothing(tables)) return;
    std::erase_if(tables.tables, [&](const Table& table) { return !plan.asked.contains(table.name); });
    for (const Table& table : tables.tables) metrics_.add(Metric::rows, static_cast<double>(table.rows()), table.name);

    Json header{{"type", "result"}, {"detector", detector_.name}, {"verdict", name_of(health_.verdict())}};
    if (is_stream) header.update({{"stream", true}, {"ends", ends}, {"origin_ns", output.timing.origin_ns}});
    if (batch != nullptr) metrics_.add_latency(std::chrono::duration<double>(Clock::now() - batch->opened).count());
    outlet_.publish(std::move(header), tables);
  }

  /// Bad hits cost their own batch. A device that has failed ends the server.
  void fail(const Input& input, const std::exception_ptr& cause) override {
    try {
      std::rethrow_exception(cause);
    } catch (const InputError& error) {
      const auto* batch = static_cast<const LiveBatch*>(input.owner.get());
      metrics_.add(Metric::batches_failed);
      options_.say(std::string("a batch could not be reconstructed: ") + error.what());
      outlet_.publish(
          {{"type", "failure"}, {"reason", error.what()}, {"messages", batch != nullptr ? batch->messages : 0}});
    }
  }

  [[nodiscard]] const flow::Tally& tally() const { return tally_; }

 private:
  static bool has_nothing(const Tables& tables) {
    return tables["events"]["n_hits"].integer(0) == 0 && std::all_of(tables.tables.begin() + 1, tables.tables.end(),
                                                                     [](const Table& own) { return own.rows() == 0; });
  }

  void count(const Tables& result, const Column& numbers, bool goes_on) {
    tally_.add(result, numbers, goes_on);
    health_.add(result);
    metrics_.set(Metric::events, static_cast<double>(tally_.events()));
    metrics_.set(Metric::hits, static_cast<double>(tally_.hits()));
    metrics_.set(Metric::events_flagged, static_cast<double>(tally_.flagged()));
  }

  const ServerOptions& options_;
  const Detector& detector_;
  std::shared_ptr<const flow::Plan> plan_;
  Outlet& outlet_;
  Metrics& metrics_;
  RecentHealth health_;
  flow::Tally tally_;
  RowCounts rows_before_;
};

}  // namespace

Served serve(const ServerOptions& options, flow::Pipeline& pipeline) {
  std::random_device random;
  const std::string id = fmt::format("{:08x}{:08x}", random(), random());
  Metrics metrics;
  Gate gate(options.keys, metrics);
  for (const std::string& address : {options.listen, options.publish}) gate.require_allowed(Address(address));
  std::optional<MetricsPage> page;
  if (!options.metrics.empty()) page.emplace(options.metrics, metrics);
  Outlet outlet(options, id, gate, metrics);
  Intake intake(options, id, gate, pipeline, metrics);
  Publisher publisher(options, pipeline, outlet, metrics);
  options.say(fmt::format("listening on {}, publishing on {}{}", intake.address(), outlet.address(),
                          page ? ", metrics on " + page->url() : ""));

  pipeline.run(intake, publisher);
  intake.turn_away();
  outlet.finish({{"type", "end"}, {"verdict", name_of(publisher.tally().monitor().health().verdict)}});
  intake.turn_away();
  return {publisher.tally(),
          metrics.total(Metric::messages_taken),
          metrics.total(Metric::messages_refused),
          metrics.total(Metric::batches_failed),
          metrics.total(Metric::results_delivered),
          metrics.total(Metric::results_dropped)};
}

}  // namespace hitweave::live
