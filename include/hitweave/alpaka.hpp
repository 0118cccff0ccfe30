#pragma once

// For programs that use Alpaka themselves, and lend hitweave their queue and their buffers. See examples/alpaka.

#include <alpaka/alpaka.hpp>
#include <string>

#include "hitweave/device.hpp"
#include "hitweave/error.hpp"

namespace hitweave {

/// The options that run on this device of the accelerator `Acc`: the serial, the TBB or the CUDA one.
template <class Acc>
Options alpaka_options(const alpaka::Dev<Acc>& device) {
  const std::string accelerator = alpaka::AccToTag<Acc>::get_name();
  for (const DeviceInfo& own : list_devices()) {
    const bool is_card =
        own.is_gpu && accelerator == alpaka::TagGpuCudaRt::get_name() && own.index == alpaka::getNativeHandle(device);
    if (own.backend == Backend::alpaka && (is_card || own.name.ends_with("(" + accelerator + ")")))
      return {.backend = Backend::alpaka, .device = own.index};
  }
  throw Error("this build of hitweave has no device for Alpaka's " + accelerator);
}

/// For `Reconstructor::enqueue`. These are the kinds of queue that CMSSW uses.
inline NativeQueue native_queue(alpaka::QueueCpuBlocking& queue) { return &queue; }
#if defined(ALPAKA_ACC_GPU_CUDA_ENABLED)
inline NativeQueue native_queue(alpaka::QueueCudaRtNonBlocking& queue) { return &queue; }
#endif

}  // namespace hitweave
