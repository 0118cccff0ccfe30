#include "compute/recycled_memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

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

/// One allocation that many small blocks are cut from. It is freed with the last of them.
class RecycledMemory::Slab : public std::pmr::memory_resource {
 public:
  Slab(Memory source, std::size_t bytes)
      : source_(std::move(source)),
        start_(static_cast<std::byte*>(source_->allocate(bytes, kBlockAlignment))),
        bytes_(bytes) {}
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;
  ~Slab() override { source_->deallocate(start_, bytes_, kBlockAlignment); }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t room() const { return bytes_ - taken_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    return start_ + std::exchange(taken_, taken_ + bytes);
  }
  void do_deallocate(void* /*start*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Memory source_;
  std::byte* start_;
  std::size_t bytes_, taken_ = 0;
};

/// Pinning costs a millisecond however small the block, and a result has dozens of columns.
Memory RecycledMemory::source_for(std::size_t bytes) {
  constexpr std::size_t kLargestInSlab = 1 << 20;
  constexpr std::size_t kLargestSlab = 8 << 20;
  if (!source_ || bytes > kLargestInSlab) return source_;
  if (!slab_ || slab_->room() < bytes)
    slab_ = std::make_shared<Slab>(source_, slab_ ? std::min(2 * slab_->bytes(), kLargestSlab) : kLargestInSlab);
  return slab_;
}

void RecycledMemory::take_from(Memory source) {
  const std::scoped_lock lock(mutex_);
  slab_.reset();
  source_ = std::move(source);
}

void RecycledMemory::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  slab_.reset();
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
  const auto fitting = std::ranges::find_if(
      spares_, [&](const Block& own) { return own.bytes >= size && own.bytes <= size + size / 2; });
  Block block{nullptr, size, nullptr};
  if (fitting != spares_.end()) {
    block = std::move(*fitting);
    spares_.erase(fitting);
    spare_bytes_ -= block.bytes;
  } else {
    // All blocks together stay within a quarter more than was ever in use at once.
    const std::size_t most = std::max(most_used_bytes_, used_bytes_ + size);
    free_spares_beyond(most + most / 4 - used_bytes_ - size);
    block.source = source_for(size);
    block.start = resource_of(block.source).allocate(size, kBlockAlignment);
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
