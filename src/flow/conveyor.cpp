#include "flow/conveyor.hpp"

namespace hitweave::flow {

bool Conveyor::wait_for_room() {
  // Two large batches keep a device busy, and more would only take memory.
  constexpr std::size_t kEnoughHits = 1 << 26;
  const auto has_room = [&] {
    std::size_t hits = 0;
    for (const auto& item : items_) {
      for (const HitRange& range : item->pending.ranges) hits += range.n_hits;
    }
    return items_.size() < most_batches_ && (items_.size() <= 2 || hits < kEnoughHits);
  };
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_stopped_ || has_room(); });
  return !is_stopped_;
}

void Conveyor::push(std::unique_ptr<Item> item) {
  const std::scoped_lock lock(mutex_);
  items_.push_back(std::move(item));
  changed_.notify_all();
}

Conveyor::Item* Conveyor::front() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_stopped_ || !items_.empty(); });
  return items_.empty() ? nullptr : items_.front().get();
}

void Conveyor::pop() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<Item> item = std::move(items_.front());
  items_.pop_front();
  changed_.notify_all();
  lock.unlock();
}

void Conveyor::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
}

}  // namespace hitweave::flow
