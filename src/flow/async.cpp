#include "hitweave/async.hpp"

#include <tbb/concurrent_queue.h>

#include <functional>
#include <thread>

#include "hitweave/pipeline.hpp"

namespace hitweave {
namespace {

/// The description of a submitted batch. Its values stay in the caller's memory.
struct Submission {
  std::vector<std::string> names;
  std::vector<ColumnView> columns;
  std::vector<std::uint32_t> offsets;
  std::promise<Tables> promise = {};
};

std::promise<Tables>& promise_of(const Input& input) { return static_cast<Submission*>(input.owner.get())->promise; }

}  // namespace

/// The source and the sink of one run, which lasts as long as the reconstructor.
class AsyncReconstructor::Worker : Source, Sink {
 public:
  explicit Worker(Reconstructor own)
      : reconstructor(std::move(own)), thread_([this] { reconstructor.run(*this, *this); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() override {
    requests.push(nullptr);
    thread_.join();
  }

  /// The requests are called in order. Each returns a batch, or changes the conditions. A null one ends the run.
  tbb::concurrent_bounded_queue<std::function<std::optional<Input>()>> requests;
  Reconstructor reconstructor;

 private:
  std::optional<Input> next() override {
    for (std::function<std::optional<Input>()> request; requests.pop(request), request;) {
      if (std::optional<Input> input = request()) return input;
    }
    return std::nullopt;
  }
  void take(Output output) override { promise_of(output.input).set_value(std::move(output.tables)); }
  void fail(const Input& input, const std::exception_ptr& cause) override { promise_of(input).set_exception(cause); }

  std::thread thread_;
};

AsyncReconstructor::AsyncReconstructor(std::string_view detector, const Conditions& conditions, const Options& options)
    : worker_(std::make_unique<Worker>(Reconstructor(detector, conditions, options))) {}
AsyncReconstructor::AsyncReconstructor(AsyncReconstructor&& other) noexcept = default;
AsyncReconstructor& AsyncReconstructor::operator=(AsyncReconstructor&& other) noexcept = default;
AsyncReconstructor::~AsyncReconstructor() = default;

std::future<Tables> AsyncReconstructor::submit(const Batch& batch) {
  const auto own = std::make_shared<Submission>(Submission{
      {}, {batch.columns.begin(), batch.columns.end()}, {batch.event_offsets.begin(), batch.event_offsets.end()}});
  own->names.reserve(own->columns.size());
  for (ColumnView& column : own->columns) column.name = own->names.emplace_back(column.name);
  std::future<Tables> result = own->promise.get_future();
  worker_->requests.push([own] { return Input{{own->offsets, own->columns}, own, true}; });
  return result;
}

std::future<void> AsyncReconstructor::set_conditions(Conditions conditions) {
  const auto change = std::make_shared<std::packaged_task<void()>>(
      [&reconstructor = worker_->reconstructor, own = std::move(conditions)] { reconstructor.set_conditions(own); });
  std::future<void> done = change->get_future();
  worker_->requests.push([change] {
    (*change)();
    return std::nullopt;
  });
  return done;
}

Memory AsyncReconstructor::input_memory() const { return worker_->reconstructor.input_memory(); }
std::vector<std::string> AsyncReconstructor::device_failures() const {
  return worker_->reconstructor.device_failures();
}

}  // namespace hitweave
