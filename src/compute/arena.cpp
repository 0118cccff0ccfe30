#include "compute/arena.hpp"

#include "compute/lane_limit.hpp"

namespace hitweave::compute {

void* Arena::take_bytes(std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  constexpr std::size_t kLanePadding = kWidestLanes * sizeof(float);
  bytes = (bytes + kLanePadding + kAlignment - 1) / kAlignment * kAlignment;
  taken_ += bytes;
  if (taken_ <= block_bytes_) return block_.get() + (taken_ - bytes);
  overflow_.push_back(device_->allocate(bytes));
  held_ += bytes;
  return overflow_.back().get();
}

void Arena::reset(Stream& user) {
  const std::size_t needed = taken_;
  taken_ = 0;
  if (needed <= block_bytes_) return;
  user.wait();
  overflow_.clear();
  block_.reset();
  held_ = block_bytes_ = 0;
  const std::size_t with_slack = needed + needed / 8;
  block_ = device_->allocate(with_slack);
  held_ = block_bytes_ = with_slack;
}

}  // namespace hitweave::compute
