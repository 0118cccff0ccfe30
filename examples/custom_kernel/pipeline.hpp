#pragma once

#include "compute/stream.hpp"
#include "compute/target.hpp"

struct Workspace {
  const std::uint32_t* event_offsets;
  const float* track_z;
  float* vertex_z;
};

template <hitweave::compute::Target kTarget>
void run_pipeline(hitweave::compute::Stream& stream, const Workspace& work, int events);
