#pragma once

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// What a queue of Alpaka's CPU accelerators hands to its launcher. It is a blocking one.
class AlpakaCpuQueue {
 public:
  using Body = void (*)(const void* kernel, int first, int last);

  /// Shares out the numbers below `count` among the blocks of a grid.
  virtual void run(Body body, const void* kernel, int count) = 0;

 protected:
  ~AlpakaCpuQueue() = default;
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
