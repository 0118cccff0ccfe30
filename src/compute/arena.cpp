#include "compute/arena.hpp"

#include "hitweave/kernel/lane_limit.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace hitweave::compute {

namespace {

constexpr std::size_t kBufferAlignment = 256;
constexpr std::size_t kLaneOverrun = kWidestLanes * sizeof(float);

}  // namespace

std::size_t Arena::padded(std::size_t bytes) {
  return ((bytes + kLaneOverrun) / kBufferAlignment + 1) * kBufferAlignment;
}

// AddressSanitizer is told which parts of the block are handed out, so that it sees a kernel leave its buffer.
void* Arena::take_bytes(std::size_t bytes) {
  if (taken_ + padded(bytes) > held_) throw Error("a step takes more memory than it has declared");
  std::byte* const buffer = block_.get() + taken_;
  taken_ += padded(bytes);
  if (device_->runs_on_host()) ASAN_UNPOISON_MEMORY_REGION(buffer, bytes + kLaneOverrun);
  return buffer;
}

void Arena::reset(std::size_t bytes, bool is_tight) {
  if (bytes > held_) {
    block_.reset();
    taken_ = held_ = 0;
    const std::size_t grown = is_tight ? bytes : with_slack(bytes);
    block_ = device_->allocate(grown);
    taken_ = held_ = grown;
  }
  if (device_->runs_on_host()) ASAN_POISON_MEMORY_REGION(block_.get(), taken_);
  taken_ = 0;
}

}  // namespace hitweave::compute
