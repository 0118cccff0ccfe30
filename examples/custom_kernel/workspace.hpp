#pragma once

#include <cstdint>
#include <hitweave/kernel/queue.hpp>
#include <hitweave/kernel/target.hpp>

namespace vertexing {

/// All that the kernels get. The pointers are the device's.
struct Workspace {
  int n_events;
  const std::uint32_t* event_offsets;  // of the tracks
  const int* n_tracks;                 // in all events together
  int most_tracks;
  const float *x, *y, *z, *tx, *ty;

  float* z_at_beam;  // for each track
  float* vertex_z;   // for each event
};

template <hitweave::compute::Target kTarget>
void launch_kernels(hitweave::compute::Queue& queue, const Workspace& work);

}  // namespace vertexing
