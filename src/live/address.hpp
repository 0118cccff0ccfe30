#pragma once

#include <string>

namespace hitweave::live {

/// `tcp://HOST:PORT`, `HOST:PORT`, a port on loopback, or `ipc://PATH`. Port 0, or *, is any that is free.
struct Address {
  explicit Address(const std::string& text);

  /// Whether only this machine can reach it.
  [[nodiscard]] bool is_local() const;
  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }
  [[nodiscard]] std::string bracketed_host() const { return is_ipv6() ? "[" + host + "]" : host; }

  /// As ZeroMQ takes it.
  [[nodiscard]] std::string endpoint() const;

  std::string host, path;  ///< one is empty
  int port = 0;
};

}  // namespace hitweave::live
