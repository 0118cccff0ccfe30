#include "live/gate.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <filesystem>

namespace hitweave::live {
namespace {

/// ZeroMQ would remove whatever is at the path, be it a file or another server's socket.
void require_free(const std::string& path) {
  namespace fs = std::filesystem;
  if (!fs::exists(fs::symlink_status(path))) return;
  if (!fs::is_socket(fs::symlink_status(path))) throw InputError(path + " exists and is not a socket");
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_served = connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  if (is_served) throw Error(fmt::format("cannot listen on ipc://{}: Address already in use", path));
}

}  // namespace

Gate::Gate(const std::string& key_folder, Metrics& metrics) {
  if (key_folder.empty()) return;
  const ServerKeys& keys = keys_.emplace(key_folder);
  // ZeroMQ asks this address about every key; see its RFC 27.
  zmq::socket_t requests(context_, zmq::socket_type::router);
  requests.set(zmq::sockopt::linger, 0);
  requests.bind("inproc://zeromq.zap.01");
  checking_ = std::thread(&Gate::check_keys, this, std::cref(keys), std::move(requests), std::ref(metrics));
}

Gate::~Gate() {
  is_closing_ = true;
  if (checking_.joinable()) checking_.join();
}

void Gate::check_keys(const ServerKeys& keys, zmq::socket_t requests, Metrics& metrics) const {
  // Both begin with an empty frame, the version and the request's id.
  constexpr std::size_t kEchoed = 3;
  constexpr std::size_t kKeyAt = 7;
  while (!is_closing_) {
    std::array items{zmq::pollitem_t{requests.handle(), 0, ZMQ_POLLIN, 0}};
    wait_for_input(items, std::chrono::milliseconds(100));
    while (std::optional<Received> request = receive(requests)) {
      Frames& frames = request->frames;
      const bool is_known = frames.size() > kKeyAt && keys.clients.contains(frames[kKeyAt].to_string());
      if (!is_known) metrics.add(Metric::keys_refused);
      frames.resize(kEchoed);
      for (const std::string_view part : {is_known ? "200" : "400", "", "", ""}) frames.emplace_back(part);
      send(requests, request->peer, frames);
    }
  }
}

void Gate::require_allowed(const Address& address) const {
  if (address.is_local() || keys_) return;
  throw InputError(fmt::format(
      "{} is not on loopback, so it needs CURVE keys: make them with `hitweave keys -o FOLDER`, and add --keys FOLDER",
      address.endpoint()));
}

zmq::socket_t Gate::open(const Address& address, std::int64_t largest_frame) {
  // A peer's further messages wait in its own queue, which is how the server pushes back.
  constexpr int kWaitingMessages = 16;
  constexpr int kLingerMs = 500;
  require_allowed(address);
  if (!address.path.empty()) require_free(address.path);
  zmq::socket_t socket(context_, zmq::socket_type::router);
  socket.set(zmq::sockopt::rcvhwm, kWaitingMessages);
  socket.set(zmq::sockopt::linger, kLingerMs);
  socket.set(zmq::sockopt::maxmsgsize, largest_frame);
  socket.set(zmq::sockopt::ipv6, address.is_ipv6());
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::router_handover, true);
  if (keys_) {
    socket.set(zmq::sockopt::zap_domain, "hitweave");
    socket.set(zmq::sockopt::curve_server, true);
    socket.set(zmq::sockopt::curve_secretkey, keys_->secret);
  }
  try {
    socket.bind(address.endpoint());
  } catch (const zmq::error_t& error) {
    throw Error(fmt::format("cannot listen on {}: {}", address.endpoint(), error.what()));
  }
  return socket;
}

zmq::socket_t Gate::watch_departures(zmq::socket_t& watched) {
  const std::string address = fmt::format("inproc://departures-{}", watched.handle());
  if (zmq_socket_monitor(watched.handle(), address.c_str(), ZMQ_EVENT_DISCONNECTED) != 0) throw zmq::error_t();
  zmq::socket_t departures(context_, zmq::socket_type::pair);
  // With a limit on this queue, ZeroMQ's only network thread would block when it is full.
  departures.set(zmq::sockopt::rcvhwm, 0);
  departures.connect(address);
  return departures;
}

}  // namespace hitweave::live
