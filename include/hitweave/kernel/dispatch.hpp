#pragma once

#include <type_traits>

#include "hitweave/error.hpp"
#include "hitweave/kernel/built_targets.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::compute {

template <Target... kTargets>
struct TargetList {
  static constexpr bool contains(Target target) { return ((target == kTargets) || ...); }

  /// Calls `call` with `target` as a compile-time constant.
  template <class Call>
  static void dispatch(Target target, Call call) {
    if (!contains(target)) throw Error("the kernels were not compiled for this device");
    ((target == kTargets ? call(std::integral_constant<Target, kTargets>{}) : void()), ...);
  }
};

using BuiltTargets = TargetList<HITWEAVE_BUILT_TARGETS>;

/// The FPGA is no target: it has a design of its own, and borrows only the memory and queues of SYCL.
inline constexpr bool kFpgaIsBuilt = HITWEAVE_FPGA;

}  // namespace hitweave::compute
