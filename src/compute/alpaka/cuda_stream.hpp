#pragma once

#include <stdexcept>

#include "hitweave/device.hpp"
#include "hitweave/error.hpp"
#include "hitweave/kernel/alpaka/grid.hpp"
#include "hitweave/kernel/gpu/runtime.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// The stream of an Alpaka queue. Copies go to the stream itself, because Alpaka's need to know their direction.
class Stream {
 public:
  Stream(int device, CardTraits /*card*/) : queue_(new_queue(device)) {}
  Stream(int device, CardTraits /*card*/, NativeQueue lent)
      : queue_(lent != nullptr ? *static_cast<alpaka::QueueCudaRtNonBlocking*>(lent) : new_queue(device)) {
    if (alpaka::getNativeHandle(alpaka::getDev(queue_)) != device)
      throw InputError("an Alpaka queue that is lent must be on this reconstructor's device");
  }

  [[nodiscard]] cudaStream_t handle() const { return alpaka::getNativeHandle(queue_); }
  void* for_launcher() { return &queue_; }

 private:
  static alpaka::QueueCudaRtNonBlocking new_queue(int device) {
    try {
      return alpaka::QueueCudaRtNonBlocking(alpaka::getDevByIdx(alpaka::PlatformCudaRt{}, device));
    } catch (const std::runtime_error& error) {
      throw Error(std::string("the GPU failed in creating a queue: ") + error.what());
    }
  }

  alpaka::QueueCudaRtNonBlocking queue_;
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
