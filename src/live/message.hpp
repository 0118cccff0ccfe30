#pragma once

// A message is a header in JSON, and a frame for each column. docs/live.md describes them.

#include <chrono>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include <zmq.hpp>

#include "hitweave/reconstructor.hpp"

namespace hitweave::live {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;
using Frames = std::vector<zmq::message_t>;

inline constexpr int kProtocolVersion = 1;

/// What a ROUTER socket has received, and from whom.
struct Received {
  std::string peer;
  Frames frames;
  Clock::time_point time;

  [[nodiscard]] std::size_t bytes() const;
};

/// None of these fails for a signal. Only `wait_for_input` waits.
void wait_for_input(std::span<zmq::pollitem_t> items, Clock::duration longest);
std::optional<Received> receive(zmq::socket_t& socket);
void send(zmq::socket_t& socket, const std::string& peer, Frames& frames);
void send(zmq::socket_t& socket, const std::string& peer, const Json& header);

/// Each of these throws an `InputError` for what the protocol does not allow.
class Header {
 public:
  explicit Header(const Frames& frames);

  [[nodiscard]] std::string type() const { return name("type").value_or(""); }
  [[nodiscard]] std::optional<std::string> name(const char* key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const char* key) const;
  [[nodiscard]] bool flag(const char* key) const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  /// Those of one table. They point into this header and into the frames, which are aligned for that.
  [[nodiscard]] std::vector<ColumnView> columns(std::string_view table, Frames& frames) const;

 private:
  Json fields_;
};

Frames frames_of(Json header, const Tables& tables = {});

}  // namespace hitweave::live
