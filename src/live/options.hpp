#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

namespace hitweave::live {

struct ServerOptions {
  std::string listen = "tcp://127.0.0.1:5555";
  std::string publish = "tcp://127.0.0.1:5556";
  std::string metrics;  ///< empty for none
  std::string keys;     ///< a folder; empty for none

  std::size_t batch = 0;  ///< events, or hits of a stream; 0 leaves it to the server
  double deadline_ms = 5;
  std::size_t largest_message = 64 << 20;

  std::size_t consumers = 1;  ///< that every result has to reach at least
  std::size_t kept_bytes = 256 << 20;
  double forget_after_seconds = 0;  ///< 0 is never
  double drain_seconds = 10;

  const std::atomic<bool>* must_drain = nullptr;
  std::function<void(const std::string&)> say = {};  ///< may be called on any thread
};

}  // namespace hitweave::live
