// The loop of a pipeline that reads from a source on one thread, and gives to a sink on another.

#include <future>

#include "flow/conveyor.hpp"
#include "flow/pipeline.hpp"

namespace hitweave::flow {

void Pipeline::run(Source& source, Sink& sink) {
  if (has_open_stream()) throw InputError("finish the stream that is being pushed before reading from a source");
  // On a CPU, one batch is read, one is reconstructed and one is written. A GPU needs many small ones to be full.
  constexpr std::size_t kOnCpu = 3;
  constexpr std::size_t kOnEachGpu = 14;
  const std::size_t usual = is_on_host_ ? kOnCpu : kOnEachGpu * infos_.size();
  Conveyor conveyor(source.most_in_flight() > 0 ? source.most_in_flight() : usual);

  const auto submit = [&](Input input) {
    auto item = std::make_unique<Conveyor::Item>(Conveyor::Item{std::move(input)});
    try {
      prepare_input(item->input, item->pending);
      adopt_plan(item->pending, {});
      scheduler_.submit(item->pending);
      item->is_submitted = true;
    } catch (...) {
      item->pending.error = std::current_exception();
    }
    conveyor.push(std::move(item));
  };
  std::future<void> reading = std::async(std::launch::async, [&, flag = StopScope::current()] {
    const StopScope scope(flag);
    const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) { conveyor.stop(); });
    while (conveyor.wait_for_room()) {
      stop_if_asked();
      std::optional<Input> input = source.next();
      if (!input && has_open_stream()) submit({{}, nullptr, true});
      if (!input) return;
      submit(std::move(*input));
    }
  });

  try {
    for (; Conveyor::Item* item = conveyor.front(); conveyor.pop()) {
      if (item->is_submitted) scheduler_.wait(item->pending);
      if (item->pending.error) {
        sink.fail(item->input, item->pending.error);
      } else {
        Tables tables = collect(item->pending);
        sink.take({std::move(item->input), std::move(tables), item->pending.timing});
      }
    }
    reading.get();
  } catch (...) {
    // Nothing may still be reading the source's batches when the error reaches the caller.
    conveyor.stop();
    source.interrupt();
    if (reading.valid()) reading.wait();
    for (; Conveyor::Item* item = conveyor.front(); conveyor.pop()) {
      if (!item->is_submitted) continue;
      scheduler_.cancel(item->pending);
      scheduler_.wait(item->pending);
    }
    abandon_stream();
    throw;
  }
}

}  // namespace hitweave::flow
