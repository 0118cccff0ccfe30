#pragma once

#include <map>

#include "flow/pipeline.hpp"
#include "live/batch_builder.hpp"
#include "live/gate.hpp"
#include "live/options.hpp"

namespace hitweave::live {

/// Gathers the producers' messages into batches, which close by size or by deadline. It reads only while the pipeline
/// has room.
class Intake : public Source {
 public:
  Intake(const ServerOptions& options, const std::string& server_id, Gate& gate, flow::Pipeline& pipeline,
         Metrics& metrics);

  std::optional<Input> next() override;
  void interrupt() override { is_interrupted_ = true; }

  /// After the last batch: refuses whatever has come since.
  void turn_away();

  [[nodiscard]] std::string address() const { return socket_.get(zmq::sockopt::last_endpoint); }

 private:
  /// What a named producer has sent.
  struct Progress {
    std::int64_t next = 0, events = 0, hits = 0;
  };

  std::optional<Received> next_message();

  /// False if the message has to wait for the next batch.
  bool take(Received& message);
  bool take_hits(const Header& header, Received& message, const std::string& source, Progress& progress);
  Progress* progress_of(const std::string& source);
  void answer(const Received& message, Json header, const Progress* progress);
  void refuse(const Received& message, const char* kind, const std::string& reason, const Progress* progress = nullptr);

  [[nodiscard]] const char* reason_to_close() const;
  Input close(const char* reason);

  const ServerOptions& options_;
  const std::string& server_id_;
  flow::Pipeline& pipeline_;
  const Detector& detector_;
  std::set<std::string> result_columns_;
  Metrics& metrics_;
  zmq::socket_t socket_, departures_;

  std::shared_ptr<LiveBatch> batch_;
  std::optional<Received> waiting_;
  std::map<std::string, Progress> sources_;

  /// Hits of several producers would not be in time order, and a stream's columns cannot change.
  struct OpenStream {
    std::string source, form;
  };
  std::optional<OpenStream> stream_;

  std::size_t left_to_drain_ = 256;
  Clock::time_point last_said_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace hitweave::live
