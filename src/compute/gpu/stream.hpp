#pragma once

#include "hitweave/device.hpp"
#include "hitweave/kernel/gpu/runtime.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// A stream of CUDA or HIP on the current device: a new one, or one that stays the caller's.
class Stream {
 public:
  Stream(int /*device*/, CardTraits card) : stream_{nullptr, card} {
    require(HITWEAVE_GPU(StreamCreateWithFlags)(&stream_.stream, HITWEAVE_GPU(StreamNonBlocking)), "creating a stream");
  }
  Stream(int /*device*/, CardTraits card, NativeQueue lent)
      : stream_{static_cast<HITWEAVE_GPU(Stream_t)>(lent), card}, is_lent_(true) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (is_lent_) return;
    // An error here repeats a failure that was reported already.
    static_cast<void>(HITWEAVE_GPU(StreamSynchronize)(stream_.stream));
    static_cast<void>(HITWEAVE_GPU(StreamDestroy)(stream_.stream));
  }

  [[nodiscard]] HITWEAVE_GPU(Stream_t) handle() const { return stream_.stream; }
  void* for_launcher() { return &stream_; }

 private:
  GpuStream stream_;
  bool is_lent_ = false;
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
