#pragma once

#include <cstddef>
#include <vector>

#include "compute/device.hpp"

namespace hitweave::compute {

/// Hands out device memory for one slice at a time. Once it has seen its largest slice it allocates nothing.
class Arena {
 public:
  explicit Arena(Device& device) : device_(&device) {}

  /// The contents are whatever was there before. Lanes may read and write a little past the end.
  void* take_bytes(std::size_t bytes);

  template <class T>
  T* take(std::size_t count) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }

  /// Takes back everything. `user` is the stream whose work may still be using it.
  void reset(Stream& user);

  /// Gives all memory back to the device. No work may still be using it.
  void release();

  [[nodiscard]] std::size_t bytes_held() const { return held_; }

 private:
  Device* device_;
  DeviceMemory block_;
  std::size_t block_bytes_ = 0;
  std::size_t taken_ = 0;
  std::vector<DeviceMemory> overflow_;
  std::size_t held_ = 0;
};

}  // namespace hitweave::compute
