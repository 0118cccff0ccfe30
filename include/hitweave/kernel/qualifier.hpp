#pragma once

// The build compiles each pipeline once per target and defines HITWEAVE_TARGET as that target's name.
// Kernel code lives in a namespace of the target's own, so the linker cannot mix two compilations.

#define HITWEAVE_JOIN_EXPANDED(a, b) a##b
#define HITWEAVE_JOIN(a, b) HITWEAVE_JOIN_EXPANDED(a, b)
#define HITWEAVE_TARGET_NAMESPACE HITWEAVE_JOIN(on_, HITWEAVE_TARGET)

#if defined(HITWEAVE_TARGET_HIP)
#include <hip/hip_runtime.h>
#elif defined(HITWEAVE_TARGET_SYCL)
#include <sycl/sycl.hpp>
#endif

#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP) || defined(HITWEAVE_TARGET_SYCL) || \
    defined(HITWEAVE_TARGET_CHECK)
#define HITWEAVE_ON_GPU 1
#else
#define HITWEAVE_ON_GPU 0
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Whether a team is many threads, as on a GPU and on what stands in for one. A CPU's team is one thread, which may
/// also have just one lane.
inline constexpr bool kOnGpu = HITWEAVE_ON_GPU;

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

// For a loop of which a GPU's thread takes one turn or two. Unrolled, it would spend more on counting them.
#if defined(HITWEAVE_TARGET_CUDA)
#define HITWEAVE_ROLLED _Pragma("unroll 1")
#else
#define HITWEAVE_ROLLED
#endif

// For a short loop of fixed length over an array that should live in registers.
#if defined(HITWEAVE_TARGET_CUDA) || defined(__clang__)
#define HITWEAVE_UNROLLED _Pragma("unroll")
#else
#define HITWEAVE_UNROLLED _Pragma("GCC unroll 16")
#endif

#if defined(HITWEAVE_TARGET_CUDA) || defined(HITWEAVE_TARGET_HIP)
#define HITWEAVE_FN __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__)
// With everything inlined, a sanitised kernel takes minutes and gigabytes to compile.
#define HITWEAVE_FN inline
#define HITWEAVE_WHOLE_KERNEL
#else
#define HITWEAVE_FN [[gnu::always_inline]] inline
#define HITWEAVE_WHOLE_KERNEL [[gnu::flatten, gnu::noinline]]
#endif
