#include "compute/arena.hpp"

#include "compute/lane_limit.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace hitweave::compute {

// AddressSanitizer is told which parts of the block are handed out, so that it sees a kernel leave its buffer.
void* Arena::take_bytes(std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  const std::size_t usable = bytes + kWidestLanes * sizeof(float);
  const std::size_t padded = (usable / kAlignment + 1) * kAlignment;
  if (taken_ + padded > block_bytes_) {
    overflow_.push_back(device_->allocate(usable));
    taken_ += padded;
    held_ += padded;
    return overflow_.back().get();
  }
  std::byte* const buffer = block_.get() + taken_;
  taken_ += padded;
  if (device_->runs_on_host()) ASAN_UNPOISON_MEMORY_REGION(buffer, usable);
  return buffer;
}

void Arena::reset(Stream& user) {
  if (taken_ > block_bytes_) {
    const std::size_t with_slack = taken_ + taken_ / 8;
    user.wait();
    release();
    block_ = device_->allocate(with_slack);
    taken_ = held_ = block_bytes_ = with_slack;
  }
  if (device_->runs_on_host()) ASAN_POISON_MEMORY_REGION(block_.get(), taken_);
  taken_ = 0;
}

void Arena::release() {
  overflow_.clear();
  block_.reset();
  taken_ = held_ = block_bytes_ = 0;
}

}  // namespace hitweave::compute
