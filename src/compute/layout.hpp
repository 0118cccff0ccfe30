#pragma once

// What every algorithm does on the host with its lists of constants, buffers and result columns.

#include <cstddef>
#include <vector>

#include "compute/algorithm.hpp"
#include "compute/prefix_sums_data.hpp"
#include "core/schema.hpp"

namespace hitweave::compute {

/// Keeps copies of constant data on a device.
class Uploads {
 public:
  explicit Uploads(Device& device) : device_(&device) {}

  template <class T>
  const T* operator()(const T* values, std::size_t count) {
    return reinterpret_cast<const T*>(held_.emplace_back(device_->upload(values, count * sizeof(T))).get());
  }
  template <class T>
  const T* operator()(const std::vector<T>& values) {
    return (*this)(values.data(), values.size());
  }

 private:
  Device* device_;
  std::vector<DeviceMemory> held_;
};

/// Takes scratch buffers from an arena. Without one it only adds up their sizes.
class Layout {
 public:
  Layout() = default;
  explicit Layout(Arena& arena) : arena_(&arena) {}

  template <class... T>
  void take(std::size_t count, T*&... buffers) {
    bytes_ += count * (sizeof(T) + ...);
    if (arena_ != nullptr) ((buffers = arena_->take<T>(count)), ...);
  }

  /// `sizes` is taken too, unless it is a column that exists already. `total` is the caller's to set.
  void take_sums(std::size_t count, PrefixSums& sums, int* sizes = nullptr) {
    sums.count = static_cast<int>(count);
    sums.sizes = sizes;
    if (sizes == nullptr) take(count, sums.sizes);
    take(count, sums.starts);
    take(count / kPrefixTile + 1, sums.tile_sums);
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Arena* arena_ = nullptr;
  std::size_t bytes_ = 0;
};

/// What `lay_out(layout, work, events, hits)` takes, and `besides` for the input and the result.
template <class Workspace, class LayOut>
Footprint footprint_of(Workspace work, LayOut lay_out, Footprint besides) {
  constexpr std::size_t kMany = 1 << 16;
  constexpr std::size_t kPadding = 64 << 10;
  const auto bytes = [&](std::size_t events, std::size_t hits) {
    Layout layout;
    lay_out(layout, work, events, hits);
    return layout.bytes();
  };
  const auto each = [&](std::size_t for_many) { return (for_many - bytes(0, 0) + kMany - 1) / kMany; };
  return {bytes(0, 0) + kPadding + besides.per_slice, each(bytes(kMany, 0)) + besides.per_event,
          each(bytes(0, kMany)) + besides.per_hit, besides.device_slice_scale};
}

/// A visitor for an algorithm's list of result columns, like `Slice::room_for`, which adds them to their tables.
inline auto declare_in(std::vector<ResultSpec>& tables) {
  return [&tables]<class T>(std::size_t table, const char* name, T*& /*values*/) {
    tables[table].columns.columns.emplace_back(name, type_of<T>());
  };
}

}  // namespace hitweave::compute
