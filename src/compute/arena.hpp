#pragma once

#include <cstddef>

#include "hitweave/kernel/device.hpp"

namespace hitweave::compute {

/// One block of device memory, which is handed out to one slice at a time.
class Arena {
 public:
  explicit Arena(Device& device) : device_(&device) {}

  /// What a buffer of this size takes of a block. Lanes may read and write a little past its end.
  static std::size_t padded(std::size_t bytes);

  /// Takes back everything, which no work may still be using if the block has to grow to `bytes`. It then grows by an
  /// eighth more, unless memory `is_tight`.
  void reset(std::size_t bytes, bool is_tight = false);

  /// The contents are whatever was there before.
  void* take_bytes(std::size_t bytes);

  template <class T>
  T* take(std::size_t count) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }

  /// Goes back over bytes that were taken, so that they are handed out again, or ahead over those.
  void move_mark(std::ptrdiff_t bytes) { taken_ += bytes; }

  [[nodiscard]] std::size_t bytes_held() const { return held_; }

  static constexpr std::size_t with_slack(std::size_t bytes) { return bytes + bytes / 8; }

 private:
  Device* device_;
  DeviceMemory block_;
  std::size_t held_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace hitweave::compute
