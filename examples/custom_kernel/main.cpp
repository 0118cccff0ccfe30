#include <fmt/format.h>

#include "compute/dispatch.hpp"
#include "compute/executor.hpp"
#include "pipeline.hpp"

using namespace hitweave;

struct VertexFinder : compute::Algorithm {
  compute::Target target = {};

  [[nodiscard]] compute::Footprint footprint() const override { return {1 << 16, 8, 4}; }
  void enqueue(compute::Stream& stream, compute::Arena& /*scratch*/, compute::Slice& slice) const override {
    Workspace work{slice.event_offsets, slice.input<float>(0), nullptr};
    slice.room_for(slice.n_events)(0, "vertex_z_cm", work.vertex_z);
    compute::BuiltTargets::dispatch(target, [&](auto own) { run_pipeline<own()>(stream, work, slice.n_events); });
  }
};

int main() try {
  const Column tracks("z_cm", std::vector{1.1F, -7.0F, 1.2F, 1.3F, 9.0F, -3.1F, -2.9F, 4.0F, -3.0F});
  const std::vector<std::uint32_t> offsets{0, 5, 9};
  const std::vector<ColumnView> columns{ColumnView(tracks)};
  for (const DeviceInfo& info : list_devices()) {
    if (!info.problem.empty() || info.backend == Backend::fpga) continue;
    const Options options{.backend = info.backend, .device = info.index, .isa = info.isa};
    const auto device = compute::open_device(options);
    VertexFinder finder;
    finder.target = device->target();
    const auto executor = make_executor(*device, finder, {{{"events", {{"vertex_z_cm", Type::float32}}}}}, options);
    const Column& z = executor->run([&] { return executor->cut({offsets, columns}); }).tables[0].columns[0];
    fmt::print("{} {}: vertices at {} and {} cm\n", name_of(info.backend), info.name, z.number(0), z.number(1));
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
