#pragma once

#include <memory>
#include <string>
#include <thread>

#include "live/metrics.hpp"

namespace httplib {
class Server;
}

namespace hitweave::live {

/// Serves /metrics over HTTP. That has no keys, so the address must be on loopback.
class MetricsPage {
 public:
  MetricsPage(const std::string& address, const Metrics& metrics);
  MetricsPage(const MetricsPage&) = delete;
  MetricsPage& operator=(const MetricsPage&) = delete;
  ~MetricsPage();

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::thread thread_;
};

}  // namespace hitweave::live
