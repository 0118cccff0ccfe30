#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>

#include "live/address.hpp"
#include "live/keys.hpp"
#include "live/message.hpp"
#include "live/metrics.hpp"

namespace hitweave::live {

/// Opens a server's sockets, and decides who may connect to them. It has to outlive them.
class Gate {
 public:
  /// Without a folder of keys, only addresses on this machine can be opened.
  Gate(const std::string& key_folder, Metrics& metrics);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  void require_allowed(const Address& address) const;

  /// A ROUTER socket. A peer that sends a frame of over `largest_frame` bytes is cut off.
  zmq::socket_t open(const Address& address, std::int64_t largest_frame);

  /// A socket that gets a message whenever a peer of `watched` is gone.
  zmq::socket_t watch_departures(zmq::socket_t& watched);

 private:
  void check_keys(const ServerKeys& keys, zmq::socket_t requests, Metrics& metrics) const;

  zmq::context_t context_;
  std::optional<ServerKeys> keys_;
  std::atomic<bool> is_closing_ = false;
  std::thread checking_;
};

}  // namespace hitweave::live
