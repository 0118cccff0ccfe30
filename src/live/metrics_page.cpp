#include "live/metrics_page.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include "hitweave/error.hpp"
#include "live/address.hpp"

namespace hitweave::live {

MetricsPage::MetricsPage(const std::string& address, const Metrics& metrics)
    : server_(std::make_unique<httplib::Server>()) {
  const Address own(address);
  if (!own.is_local() || own.host.empty())
    throw InputError(
        "--metrics is plain HTTP, so it takes only a port on loopback; put a proxy in front of it for others");
  server_->new_task_queue = [] { return new httplib::ThreadPool(2); };
  server_->set_payload_max_length(0);
  server_->set_keep_alive_max_count(1);
  // By default, a second server would share the port unnoticed.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->Get("/metrics", [&metrics](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content(metrics.text(), "text/plain; version=0.0.4");
  });
  const int port =
      own.port == 0 ? server_->bind_to_any_port(own.host) : (server_->bind_to_port(own.host, own.port) ? own.port : -1);
  if (port < 0) throw Error(fmt::format("cannot serve the metrics on {}; is the port in use?", address));
  url_ = fmt::format("http://{}:{}/metrics", own.bracketed_host(), port);
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // The HTTP server cannot be stopped until it is running.
  while (!server_->is_running()) std::this_thread::yield();
}

MetricsPage::~MetricsPage() {
  server_->stop();
  thread_.join();
}

}  // namespace hitweave::live
