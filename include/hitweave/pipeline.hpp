#pragma once

// The two ends of `Reconstructor::run(source, sink)`, which keeps the devices busy from batch to batch.

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// A batch on its way in. Without event offsets, it has the next hits of a stream.
struct Input {
  Batch batch;

  /// Keeps alive what `batch` points to, and may carry anything else that the sink needs to know.
  std::shared_ptr<void> owner = nullptr;

  /// These hits, which may be none, are the stream's last. A stream also ends with its source.
  bool ends_stream = false;

  /// No later hit of the stream has an earlier time than this, in ns on the scale of its stamps. If that is well past
  /// the last hit, all results that were waiting for more hits come with this batch, which may have no columns.
  std::optional<std::int64_t> clock_ns = std::nullopt;
};

/// A batch on its way out. The tables are the sink's to keep; their memory is used again once they are dropped.
struct Output {
  Input input;
  Tables tables;
  StreamTiming timing = {};
};

class Source {
 public:
  virtual ~Source() = default;

  /// The next batch, or nothing at the end. This is called on a thread of its own, so it may wait for hits. It may call
  /// the reconstructor's `set_conditions`, which then applies from the batch that it returns.
  virtual std::optional<Input> next() = 0;

  /// The run has failed, and a `next` that waits should return. This is called on the sink's thread.
  virtual void interrupt() {}

  /// How many batches may be between the source and the end of the sink at once. 0 leaves that to the devices.
  [[nodiscard]] virtual std::size_t most_in_flight() const { return 0; }
};

/// Is called on the thread that called `run`, once for each batch and in their order.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void take(Output output) = 0;

  /// For a batch that could not be reconstructed. If this returns, the run goes on with the next one.
  virtual void fail(const Input& /*input*/, const std::exception_ptr& cause) { std::rethrow_exception(cause); }
};

}  // namespace hitweave
