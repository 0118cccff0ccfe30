// The messages of a live feed, from their frames to a result. A zero byte ends the header, and 0xA5 each frame.

#include "fuzz/targets.hpp"
#include "live/batch_builder.hpp"

namespace hitweave::test {
namespace {

constexpr char kFrameEnd = '\xA5';

void take_message(std::string_view bytes) {
  live::Frames frames;
  for (char end = '\0'; !bytes.empty(); end = kFrameEnd) {
    const std::size_t size = std::min(bytes.find(end), bytes.size());
    frames.emplace_back(bytes.data(), size);
    bytes.remove_prefix(std::min(size + 1, bytes.size()));
  }
  const Form& form = form_named("ft");
  static Reconstructor reconstructor(form.detector->name, form.conditions(), {Backend::cpu, 0, 1});
  const live::Header header(frames);
  const live::Delivery delivery(header, frames, *form.detector, {"status"});
  if (!delivery.has_columns()) return;
  live::LiveBatch batch;
  delivery.begin(batch, nullptr);
  for (int twice = 0; twice < 2; ++twice) delivery.append_to(batch);
  live::frames_of({}, reconstructor.run(batch.view()));
}

std::string joined(const live::Frames& frames) {
  std::string bytes;
  for (const zmq::message_t& frame : frames) bytes += frame.to_string() + (bytes.empty() ? '\0' : kFrameEnd);
  return bytes;
}

std::vector<std::string> message_seeds() {
  const Column straws("straw", std::vector<std::int32_t>{5, 77, 300});
  const Table events{"events",
                     {{"event", std::vector<std::int64_t>{3, 4}},
                      {"run", std::vector<std::int16_t>{1, 1}},
                      {"n_hits", std::vector<std::uint8_t>{1, 2}},
                      {"spill", std::vector<float>{1, 2}}}};
  return {joined(live::frames_of({{"type", "hits"}},
                                 {{events, {"hits", {straws, {"radius_mm", std::vector{1.0, 2.0, 3.0}}}}}})),
          joined(live::frames_of({{"type", "hits"}, {"clock_ns", 9000}},
                                 {{{"hits", {straws, {"time_ns", std::vector<std::int64_t>{10, 20, 30}}}}}}))};
}

}  // namespace

FuzzTargets message_targets() { return {{"message", {take_message, message_seeds}}}; }

}  // namespace hitweave::test
