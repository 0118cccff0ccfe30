#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>

#include "live/gate.hpp"
#include "live/options.hpp"

namespace hitweave::live {

/// Keeps each result until all consumers have acknowledged it, and sends it to them on a thread of its own.
class Outlet {
 public:
  Outlet(const ServerOptions& options, const std::string& server_id, Gate& gate, Metrics& metrics);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  /// Numbers the message. Waits while too much is kept, which holds the pipeline back.
  void publish(Json header, const Tables& tables = {});

  /// Sends the last message, and waits for the consumers to catch up.
  void finish(Json header);

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  struct Kept {
    Frames frames;
    std::size_t bytes;
    bool is_result;
  };

  /// A consumer is known by its name, and keeps its place in the results when its connection is lost.
  struct Consumer {
    std::string peer;
    std::int64_t acknowledged, sent;
    Clock::time_point last_heard;
  };

  void add(Json header, const Tables& tables, bool is_result);
  void serve();
  void hear(const Received& message);
  void subscribe(const Header& header, const Received& message);
  void acknowledge(const Header& header, const Received& message);
  void leave(const Received& message);
  void forget_the_silent();
  void release();
  void drop_front(Metric counted_as);
  void send_due();
  [[nodiscard]] std::int64_t end() const { return first_ + std::ssize(kept_); }
  void wake() const;

  const ServerOptions& options_;
  const std::string& server_id_;
  Metrics& metrics_;
  zmq::socket_t socket_;
  std::string address_;
  int alarm_;  // an eventfd, which ends the thread's wait

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Kept> kept_;
  std::int64_t first_ = 0;
  std::size_t bytes_ = 0;
  std::map<std::string, Consumer> consumers_;
  Clock::time_point last_progress_;  // while the server drains
  bool has_given_up_ = false, is_stopped_ = false;
  std::future<void> serving_;
};

}  // namespace hitweave::live
