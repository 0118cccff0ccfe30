#include "live/outlet.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace hitweave::live {
namespace {

using Seconds = std::chrono::duration<double>;

/// Results that a consumer may have been sent and not yet acknowledged.
constexpr std::int64_t kWindow = 32;
constexpr std::size_t kMostConsumers = 64;

}  // namespace

Outlet::Outlet(const ServerOptions& options, const std::string& server_id, Gate& gate, Metrics& metrics)
    : options_(options),
      server_id_(server_id),
      metrics_(metrics),
      socket_(gate.open(Address(options.publish), 1 << 20)),
      address_(socket_.get(zmq::sockopt::last_endpoint)),
      alarm_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      last_progress_(Clock::now()),
      serving_(std::async(std::launch::async, [this] { serve(); })) {}

Outlet::~Outlet() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
  }
  wake();
  if (serving_.valid()) serving_.wait();
  close(alarm_);
}

void Outlet::wake() const { eventfd_write(alarm_, 1); }

void Outlet::publish(Json header, const Tables& tables) {
  add(std::move(header), tables, true);
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return bytes_ <= options_.kept_bytes || is_stopped_; };
  for (Clock::time_point since = Clock::now(); !has_room(); since = Clock::now()) {
    changed_.wait_for(lock, std::chrono::milliseconds(100), has_room);
    metrics_.add(Metric::held_back_seconds, Seconds(Clock::now() - since).count());
  }
  if (!is_stopped_) return;
  lock.unlock();
  serving_.get();
}

/// Only the pipeline's sink calls this, so the number cannot be taken meanwhile.
void Outlet::add(Json header, const Tables& tables, bool is_result) {
  constexpr std::size_t kBytesOfEmptyFrame = 128;
  std::unique_lock lock(mutex_);
  header["sequence"] = end();
  lock.unlock();
  Kept kept{frames_of(std::move(header), tables), 0, is_result};
  for (const zmq::message_t& frame : kept.frames) kept.bytes += frame.size() + kBytesOfEmptyFrame;
  lock.lock();
  if (kept_.empty()) last_progress_ = Clock::now();
  bytes_ += kept.bytes;
  kept_.push_back(std::move(kept));
  wake();
}

void Outlet::finish(Json header) {
  add(std::move(header), {}, false);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return kept_.size() <= 1 || is_stopped_; });
  changed_.wait_for(lock, std::chrono::seconds(1), [&] { return kept_.empty() || consumers_.empty() || is_stopped_; });
  is_stopped_ = true;
  lock.unlock();
  wake();
  serving_.get();
}

void Outlet::serve() {
  const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
    changed_.notify_all();
  });
  for (;;) {
    std::array items{zmq::pollitem_t{socket_.handle(), 0, ZMQ_POLLIN, 0},
                     zmq::pollitem_t{nullptr, alarm_, ZMQ_POLLIN, 0}};
    wait_for_input(items, std::chrono::milliseconds(100));
    eventfd_t count = 0;
    eventfd_read(alarm_, &count);
    const std::scoped_lock lock(mutex_);
    if (is_stopped_) return;
    if (const std::optional<Received> message = receive(socket_)) hear(*message);
    forget_the_silent();
    release();
    send_due();
    changed_.notify_all();
  }
}

void Outlet::hear(const Received& message) {
  try {
    const Header header(message.frames);
    header.allow_only({"name", "next", "server"});
    if (header.type() == "subscribe") return subscribe(header, message);
    if (header.type() != "ack" && header.type() != "leave")
      throw InputError("\"type\" must be subscribe, ack or leave");
    acknowledge(header, message);
    if (header.type() == "leave") leave(message);
  } catch (const InputError& error) {
    metrics_.add(Metric::messages_refused, 1, "consumer");
    send(socket_, message.peer, {{"type", "refused"}, {"reason", error.what()}});
  }
}

void Outlet::subscribe(const Header& header, const Received& message) {
  const std::string name = header.name("name").value_or("default");
  if (header.name("server").value_or(server_id_) != server_id_) throw InputError("the server has been restarted");
  const auto known = consumers_.find(name);
  if (known == consumers_.end() && consumers_.size() == kMostConsumers)
    throw InputError(fmt::format("the server has {} consumers, which is the limit", kMostConsumers));
  const std::int64_t next =
      header.integer("next").value_or(known != consumers_.end() ? known->second.acknowledged : first_);
  if (next < first_ || next > end())
    throw InputError(fmt::format("result {} is not at hand: the next ones are {} to {}", next, first_, end()));
  if (known != consumers_.end() && known->second.peer != message.peer)
    send(socket_, known->second.peer, {{"type", "refused"}, {"reason", "another consumer has taken this one's name"}});
  consumers_[name] = {message.peer, next, next, message.time};
  send(socket_, message.peer, {{"type", "subscribed"}, {"server", server_id_}, {"next", next}});
}

/// A peer that is not known has a new connection, and will subscribe again.
void Outlet::acknowledge(const Header& header, const Received& message) {
  const std::int64_t next = header.integer("next").value_or(0);
  for (auto& [name, consumer] : consumers_) {
    if (consumer.peer != message.peer) continue;
    consumer.last_heard = message.time;
    consumer.acknowledged = std::clamp(next, consumer.acknowledged, consumer.sent);
  }
}

void Outlet::leave(const Received& message) {
  release();  // while this consumer's acknowledgements still count
  std::erase_if(consumers_, [&](const auto& entry) { return entry.second.peer == message.peer; });
  send(socket_, message.peer, {{"type", "left"}});
}

void Outlet::forget_the_silent() {
  if (options_.forget_after_seconds == 0) return;
  const std::size_t forgotten = std::erase_if(consumers_, [&](const auto& entry) {
    return Seconds(Clock::now() - entry.second.last_heard).count() > options_.forget_after_seconds;
  });
  metrics_.add(Metric::consumers_forgotten, static_cast<double>(forgotten));
}

void Outlet::drop_front(Metric counted_as) {
  if (kept_.front().is_result) metrics_.add(counted_as);
  bytes_ -= kept_.front().bytes;
  kept_.pop_front();
  ++first_;
}

void Outlet::release() {
  std::int64_t done = consumers_.size() < options_.consumers ? first_ : end();
  for (const auto& [name, consumer] : consumers_) done = std::min(done, consumer.acknowledged);
  if (done > first_ || !*options_.must_drain) last_progress_ = Clock::now();
  while (first_ < done) drop_front(Metric::results_delivered);

  // A server that drains cannot wait for ever.
  if (!kept_.empty() && Seconds(Clock::now() - last_progress_).count() > options_.drain_seconds) has_given_up_ = true;
  if (has_given_up_) {
    send_due();
    while (!kept_.empty()) drop_front(Metric::results_dropped);
    for (auto& [name, consumer] : consumers_) consumer.acknowledged = consumer.sent = first_;
  }
  metrics_.set(Metric::consumers, static_cast<double>(consumers_.size()));
  metrics_.set(Metric::results_kept, static_cast<double>(kept_.size()));
  metrics_.set(Metric::bytes_kept, static_cast<double>(bytes_));
}

void Outlet::send_due() {
  for (auto& [name, consumer] : consumers_) {
    for (; consumer.sent < std::min(end(), consumer.acknowledged + kWindow); ++consumer.sent)
      send(socket_, consumer.peer, kept_[consumer.sent - first_].frames);
  }
}

}  // namespace hitweave::live
