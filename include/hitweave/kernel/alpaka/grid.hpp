#pragma once

#include <alpaka/alpaka.hpp>

#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

template <class Tag>
using Accelerator = alpaka::TagToAcc<Tag, alpaka::DimInt<1>, int>;

inline alpaka::WorkDivMembers<alpaka::DimInt<1>, int> grid_of(int blocks, int threads) {
  using Extent = alpaka::Vec<alpaka::DimInt<1>, int>;
  return {Extent(blocks), Extent(threads), Extent(1)};
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
