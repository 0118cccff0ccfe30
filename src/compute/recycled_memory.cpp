#include "compute/recycled_memory.hpp"

#include <algorithm>
#include <bit>

namespace hitweave::compute {
namespace {

constexpr std::size_t kBlockAlignment = 64;

/// There are four sizes to an octave, so that batches of nearly one size fit each other's blocks.
std::size_t block_size_for(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 256);
  return (bytes + step - 1) / step * step;
}

std::pmr::memory_resource& resource_of(const Memory& memory) {
  return memory ? *memory : *std::pmr::new_delete_resource();
}

}  // namespace

void RecycledMemory::take_from(Memory source) {
  const std::scoped_lock lock(mutex_);
  source_ = std::move(source);
}

void RecycledMemory::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  free_spares_beyond(0);
}

void RecycledMemory::free_spares_beyond(std::size_t bytes) {
  for (; spare_bytes_ > bytes; spares_.pop_back()) {
    resource_of(spares_.back().source).deallocate(spares_.back().start, spares_.back().bytes, kBlockAlignment);
    spare_bytes_ -= spares_.back().bytes;
  }
}

void* RecycledMemory::do_allocate(std::size_t bytes, std::size_t /*alignment*/) {
  const std::size_t size = block_size_for(bytes);
  const std::scoped_lock lock(mutex_);
  const auto fitting =
      std::ranges::find_if(spares_, [&](const Block& own) { return own.bytes >= size && own.bytes <= size + size / 2; });
  Block block{nullptr, size, source_};
  if (fitting != spares_.end()) {
    block = std::move(*fitting);
    spares_.erase(fitting);
    spare_bytes_ -= block.bytes;
  } else {
    // All blocks together stay within a quarter more than was ever in use at once.
    const std::size_t most = std::max(most_used_bytes_, used_bytes_ + size);
    free_spares_beyond(most + most / 4 - used_bytes_ - size);
    block.start = resource_of(source_).allocate(size, kBlockAlignment);
  }
  used_bytes_ += block.bytes;
  most_used_bytes_ = std::max(most_used_bytes_, used_bytes_);
  return in_use_.emplace(block.start, block).first->first;
}

void RecycledMemory::do_deallocate(void* start, std::size_t /*bytes*/, std::size_t /*alignment*/) {
  const std::scoped_lock lock(mutex_);
  const Block& block = spares_.emplace_front(std::move(in_use_.extract(start).mapped()));
  used_bytes_ -= block.bytes;
  spare_bytes_ += block.bytes;
  if (is_closed_) free_spares_beyond(0);
}

}  // namespace hitweave::compute
