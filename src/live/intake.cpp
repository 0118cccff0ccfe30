#include "live/intake.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/text.hpp"

namespace hitweave::live {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMostHitsInBatch = 1 << 23;

/// ZeroMQ can only cut a peer off, which tells it no reason. So a message that is merely too large is read first.
std::int64_t hard_limit(const ServerOptions& options) {
  return static_cast<std::int64_t>(std::max<std::size_t>(2 * options.largest_message, 1 << 29));
}

Clock::time_point deadline_of(const LiveBatch& batch, const ServerOptions& options) {
  return batch.opened +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double, std::milli>(options.deadline_ms));
}

}  // namespace

Intake::Intake(const ServerOptions& options, const std::string& server_id, Gate& gate, flow::Pipeline& pipeline,
               Metrics& metrics)
    : options_(options),
      server_id_(server_id),
      pipeline_(pipeline),
      detector_(pipeline.detector()),
      metrics_(metrics),
      socket_(gate.open(Address(options.listen), hard_limit(options))),
      departures_(gate.watch_departures(socket_)) {
  for (const Column& column : detector_.result.front().columns.columns) result_columns_.insert(column.name());
}

std::optional<Input> Intake::next() {
  while (!is_interrupted_) {
    if (const char* reason = reason_to_close()) return close(reason);
    const bool is_draining = *options_.must_drain;
    std::optional<Received> message = next_message();
    if (message && !take(*message)) {
      waiting_ = std::move(message);
      return close("form");
    }
    if (message) continue;
    if (is_draining) left_to_drain_ = 0;
    if (is_draining && batch_) return close("end");
    if (is_draining) break;
    std::array items{zmq::pollitem_t{socket_.handle(), 0, ZMQ_POLLIN, 0}};
    const Clock::duration between_looks = milliseconds(50);
    wait_for_input(items,
                   batch_ ? std::min(deadline_of(*batch_, options_) - Clock::now(), between_looks) : between_looks);
  }
  return std::nullopt;
}

/// While the server drains, it takes what has arrived already, but does not go on for ever.
std::optional<Received> Intake::next_message() {
  while (receive(departures_)) metrics_.add(Metric::producers_lost);
  if (waiting_) return std::exchange(waiting_, std::nullopt);
  if (left_to_drain_ == 0) return std::nullopt;
  if (*options_.must_drain) --left_to_drain_;
  return receive(socket_);
}

void Intake::turn_away() {
  const Clock::time_point end = Clock::now() + milliseconds(200);
  for (std::optional<Received> message; Clock::now() < end && (message = receive(socket_));)
    refuse(*message, "closing", "the server is shutting down");
}

const char* Intake::reason_to_close() const {
  if (!batch_) return nullptr;
  // Without --batch, as many as a file's batch has.
  const std::size_t hits = batch_->hits.rows();
  const bool is_full = options_.batch > 0 ? (batch_->is_stream() ? hits : batch_->events()) >= options_.batch
                                          : std::max(hits, 8 * batch_->events()) >= kMostHitsInBatch / 8;
  if (is_full || std::max(hits, batch_->events()) >= kMostHitsInBatch) return "size";
  if (batch_->ends_stream) return "end";
  return Clock::now() >= deadline_of(*batch_, options_) ? "deadline" : nullptr;
}

Input Intake::close(const char* reason) {
  metrics_.add(Metric::batches, 1, reason);
  const std::shared_ptr<LiveBatch> batch = std::move(batch_);
  batch->begins_stream = batch->is_stream() && !pipeline_.has_open_stream();
  return {batch->view(), batch, batch->ends_stream, batch->clock_ns};
}

Intake::Progress* Intake::progress_of(const std::string& source) {
  constexpr std::size_t kMostSources = 4096;
  if (source.empty()) return nullptr;
  if (!sources_.contains(source) && sources_.size() == kMostSources)
    throw InputError(fmt::format("the server knows {} sources, which is the limit", kMostSources));
  return &sources_[source];
}

bool Intake::take(Received& message) {
  Progress* progress = nullptr;
  const char* kind = message.bytes() > options_.largest_message ? "oversized" : "malformed";
  try {
    const Header header(message.frames);
    const std::string source = header.name("source").value_or("");
    if (header.type() == "leave") {
      sources_.erase(source);
      answer(message, {{"type", "left"}}, nullptr);
      return true;
    }
    Progress* const own = progress_of(source);
    if (header.type() == "hello") {
      answer(message, {{"type", "hello"}, {"detector", detector_.name}, {"largest_message", options_.largest_message}},
             own);
      return true;
    }
    if (header.type() != "hits") throw InputError("\"type\" must be hits, hello or leave");
    const std::optional<std::int64_t> sequence = header.integer("sequence");
    if (sequence.has_value() != (own != nullptr)) throw InputError("\"source\" and \"sequence\" go together");
    if (own != nullptr && sequence < own->next) {
      metrics_.add(Metric::messages_repeated);
      answer(message, {{"type", "taken"}}, own);
      return true;
    }
    if (own != nullptr && sequence > own->next) {
      refuse(message, "early", fmt::format("message {} of this source has to come first", own->next), own);
      return true;
    }
    progress = own;
    Progress unnamed;
    if (!take_hits(header, message, source, own != nullptr ? *own : unnamed)) return false;
    metrics_.add(Metric::messages_taken);
    answer(message, {{"type", "taken"}}, own);
  } catch (const InputError& error) {
    // A refusal uses up the message's number, so that those behind it go on.
    if (progress != nullptr) ++progress->next;
    refuse(message, kind, error.what(), progress);
  }
  return true;
}

bool Intake::take_hits(const Header& header, Received& message, const std::string& source, Progress& progress) {
  if (message.bytes() > options_.largest_message)
    throw InputError(
        fmt::format("the message has {} bytes, and the limit is {}", message.bytes(), options_.largest_message));
  header.allow_only({"source", "sequence", "clock_ns", "ends"});
  const Delivery delivery(header, message.frames, detector_, result_columns_);
  if (delivery.is_stream() && stream_) {
    if (source != stream_->source)
      throw InputError(fmt::format("the stream of the source {} has not ended", shown(stream_->source)));
    if (delivery.has_columns() && delivery.form() != stream_->form)
      throw InputError("the messages of a stream must all have the same columns and types");
  }
  // A clock means nothing before a stream's first hits.
  if (delivery.has_columns() || stream_) {
    const bool fits = !batch_ || (delivery.has_columns() ? delivery.form() == batch_->form : batch_->is_stream());
    if (!fits) return false;
    const std::shared_ptr<LiveBatch> batch = batch_ ? batch_ : std::make_shared<LiveBatch>();
    if (!batch_) {
      delivery.begin(*batch, pipeline_.host_memory());
      const Schema& points = detector_.points.hits;
      batch->plan = pipeline_.plan_for(!points.empty() && batch->hits.find(points.front().name) != nullptr);
      batch->opened = message.time;
    }
    delivery.append_to(*batch);
    batch_ = batch;
    if (delivery.is_stream() && !stream_) stream_ = {source, delivery.form()};
    if (batch->ends_stream) stream_.reset();
  }
  ++progress.next;
  progress.events += static_cast<std::int64_t>(delivery.events());
  progress.hits += static_cast<std::int64_t>(delivery.hits());
  return true;
}

void Intake::answer(const Received& message, Json header, const Progress* progress) {
  header["server"] = server_id_;
  if (progress != nullptr)
    header.update({{"next", progress->next}, {"events", progress->events}, {"hits", progress->hits}});
  send(socket_, message.peer, header);
}

void Intake::refuse(const Received& message, const char* kind, const std::string& reason, const Progress* progress) {
  metrics_.add(Metric::messages_refused, 1, kind);
  answer(message, {{"type", "refused"}, {"kind", kind}, {"reason", reason}}, progress);
  // All are counted, but a flood of them must not fill the log.
  if (Clock::now() < last_said_ + std::chrono::seconds(1)) return;
  last_said_ = Clock::now();
  options_.say("refused a message: " + reason);
}

}  // namespace hitweave::live
