#include "hitweave/async.hpp"

#include <tbb/concurrent_queue.h>

#include <functional>
#include <thread>

namespace hitweave {

class AsyncReconstructor::Worker {
 public:
  explicit Worker(Reconstructor reconstructor)
      : memory(reconstructor.input_memory()), reconstructor_(std::move(reconstructor)), thread_([this] { work(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    queue_.push(nullptr);
    thread_.join();
  }

  template <class Action>
  auto enqueue(Action action) {
    using Task = std::packaged_task<std::invoke_result_t<Action, Reconstructor&>(Reconstructor&)>;
    const auto task = std::make_shared<Task>(std::move(action));
    auto future = task->get_future();
    queue_.push([task](Reconstructor& own) { (*task)(own); });
    return future;
  }

  const Memory memory;

 private:
  void work() {
    for (std::function<void(Reconstructor&)> next; queue_.pop(next), next; next = nullptr) next(reconstructor_);
  }

  Reconstructor reconstructor_;
  tbb::concurrent_bounded_queue<std::function<void(Reconstructor&)>> queue_;
  std::thread thread_;
};

AsyncReconstructor::AsyncReconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : worker_(std::make_unique<Worker>(Reconstructor(detector, conditions, options))) {}
AsyncReconstructor::AsyncReconstructor(AsyncReconstructor&& other) noexcept = default;
AsyncReconstructor& AsyncReconstructor::operator=(AsyncReconstructor&& other) noexcept = default;
AsyncReconstructor::~AsyncReconstructor() = default;

std::future<Tables> AsyncReconstructor::submit(const Batch& batch) {
  std::vector<std::string> names;
  for (const ColumnView& column : batch.columns) names.emplace_back(column.name);
  return worker_->enqueue([names = std::move(names), columns = std::vector(batch.columns.begin(), batch.columns.end()),
                           offsets = std::vector(batch.event_offsets.begin(), batch.event_offsets.end())](
                              Reconstructor& reconstructor) mutable -> Tables {
    for (std::size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
    return reconstructor.run({offsets, columns});
  });
}

std::future<void> AsyncReconstructor::set_conditions(Conditions conditions) {
  return worker_->enqueue(
      [own = std::move(conditions)](Reconstructor& reconstructor) { reconstructor.set_conditions(own); });
}

Memory AsyncReconstructor::input_memory() const { return worker_->memory; }

}  // namespace hitweave
