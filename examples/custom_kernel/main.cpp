// A vertex finder that follows the Forward Tracker on the device.  usage: custom_kernel HITS

#include <algorithm>
#include <cstdio>
#include <hitweave/ft.hpp>
#include <hitweave/kernel/kernel_step.hpp>
#include <hitweave/pipeline.hpp>
#include <numeric>

#include "workspace.hpp"

using namespace hitweave;

namespace vertexing {

void lay_out(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Input tracks = slice.input("tracks");
  work.n_events = slice.n_events();
  work.event_offsets = tracks.event_offsets;
  work.n_tracks = tracks.count;
  work.most_tracks = static_cast<int>(tracks.bound);
  tracks.column("x_cm", work.x);
  tracks.column("y_cm", work.y);
  tracks.column("z_cm", work.z);
  tracks.column("tx", work.tx);
  tracks.column("ty", work.ty);
  slice.scratch(tracks.bound, work.z_at_beam);
  slice.events().column("vertex_z_cm", work.vertex_z);
}

std::unique_ptr<compute::Step> make_step(compute::Device& device) {
  return compute::kernel_step("the vertex finder", Workspace{}, compute::Uploads(device));
}

struct Vertices : Sink {
  std::vector<float> z;

  void take(Output output) override {
    const std::span<const float> more = output.tables["events"]["vertex_z_cm"].values<float>();
    z.insert(z.end(), more.begin(), more.end());
  }
};

}  // namespace vertexing

int main(int count, char** words) try {
  if (count != 2) throw InputError("usage: custom_kernel HITS");
  Conditions conditions = ft::default_conditions();
  conditions.settings.set("beam.momentum_gev", 8.9);
  for (const DeviceInfo& device : list_devices()) {
    if (!device.problem.empty() || device.backend == Backend::fpga) continue;
    ft::Reconstructor reconstructor(conditions, {.backend = device.backend,
                                                 .device = device.index,
                                                 .isa = device.isa,
                                                 .tables = {"events"},
                                                 .steps = {vertexing::make_step}});
    vertexing::Vertices vertices;
    reconstructor.run(*reconstructor.open_files({words[1]}), vertices);
    std::vector<float>& z = vertices.z;
    if (z.empty()) throw InputError("there are no events");
    std::ranges::sort(z);
    std::printf("%s %s: %zu vertices, half of them from %.3f to %.3f cm, mean %.12f cm\n",
                name_of(device.backend).data(), device.name.c_str(), z.size(), z[z.size() / 4], z[3 * z.size() / 4],
                std::accumulate(z.begin(), z.end(), 0.0) / static_cast<double>(z.size()));
  }
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
