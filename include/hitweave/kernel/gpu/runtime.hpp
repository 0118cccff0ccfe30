#pragma once

// CUDA's and HIP's runtimes differ in their prefix and in little else.

#if defined(HITWEAVE_TARGET_HIP)
#include <hip/hip_runtime.h>
#define HITWEAVE_GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define HITWEAVE_GPU(name) cuda##name
#endif

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

struct CardTraits {
  int warp_size;
  int generation;  ///< the major number of its compute capability
};

/// What a GPU queue hands to its launcher.
struct GpuStream {
  HITWEAVE_GPU(Stream_t) stream;
  CardTraits card;
};

/// Throws an error that names `action` unless `status` is success.
void require(HITWEAVE_GPU(Error_t) status, const char* action);

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
