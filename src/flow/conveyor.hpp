#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "flow/pending_batch.hpp"
#include "hitweave/pipeline.hpp"

namespace hitweave::flow {

/// The batches between a source's thread and a sink's, in order. It holds the source back when the sink is slow.
class Conveyor {
 public:
  struct Item {
    Input input;
    PendingBatch pending = {};
    bool is_submitted = false;  ///< if not, `pending` has the reason
  };

  explicit Conveyor(std::size_t most_batches) : most_batches_(most_batches) {}

  /// False once the conveyor is stopped.
  bool wait_for_room();
  void push(std::unique_ptr<Item> item);

  /// The oldest batch, which stays until `pop`. Null once the conveyor is stopped and empty.
  Item* front();
  void pop();

  /// No more batches are to come.
  void stop();

 private:
  std::size_t most_batches_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Item>> items_;
  bool is_stopped_ = false;
};

}  // namespace hitweave::flow
