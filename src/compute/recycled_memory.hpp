#pragma once

#include <cstddef>
#include <list>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

#include "hitweave/table.hpp"

namespace hitweave::compute {

/// Host memory for columns, which keeps the blocks that are given back for the next ones. Pinning a fresh block, or
/// touching its pages, takes longer than the batch that fills it. Any thread may use it.
class RecycledMemory : public std::pmr::memory_resource {
 public:
  /// Null is the ordinary heap.
  explicit RecycledMemory(Memory source) : source_(std::move(source)) {}
  ~RecycledMemory() override { close(); }

  /// For the blocks that are taken from now on.
  void take_from(Memory source);

  /// Frees the spare blocks, and keeps no more. Results may outlive their reconstructor.
  void close();

 private:
  class Slab;

  struct Block {
    void* start;
    std::size_t bytes;
    Memory source;
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* start, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  void free_spares_beyond(std::size_t bytes);
  Memory source_for(std::size_t bytes);

  std::mutex mutex_;
  Memory source_;
  std::shared_ptr<Slab> slab_;
  std::list<Block> spares_;  // the longest unused comes last
  std::unordered_map<void*, Block> in_use_;
  std::size_t spare_bytes_ = 0, used_bytes_ = 0, most_used_bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace hitweave::compute
