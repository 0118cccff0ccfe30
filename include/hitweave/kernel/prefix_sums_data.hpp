#pragma once

namespace hitweave::compute {

inline constexpr int kPrefixTile = 256;

struct PrefixSums {
  int count;
  int* sizes;
  int* starts;  // one more than there are sizes
  int* total;
  int* tile_sums;             // scratch, one per tile
  const int* used = nullptr;  // if only so many of the sizes count
};

}  // namespace hitweave::compute
