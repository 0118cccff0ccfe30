#include "flow/memory_budget.hpp"

#include <algorithm>

#include "compute/arena.hpp"

namespace hitweave::flow {

MemoryBudget::Admission MemoryBudget::admit(std::size_t bytes, std::size_t in_flight) {
  const std::size_t largest = std::max(largest_, bytes);
  const std::size_t holders = std::max(holders_, in_flight + 1);
  // The memory of one large event should not keep the small ones after it from running side by side.
  const bool is_hoarding = was_crowded_ && largest_ > 2 * std::max(bytes, share());
  if (!has_shrunk_ && !is_hoarding && compute::Arena::with_slack(largest) <= room_ / holders) {
    largest_ = largest;
    holders_ = holders;
    return Admission::now;
  }
  if (in_flight > 0) {
    was_crowded_ = true;
    return Admission::later;
  }
  largest_ = bytes;
  holders_ = 1;
  was_crowded_ = has_shrunk_ = false;
  return Admission::after_release;
}

bool MemoryBudget::is_tight(std::size_t bytes) const { return compute::Arena::with_slack(bytes) > room_; }

void MemoryBudget::note_shortage(bool was_tight) {
  // An event that is too large even on its own says little about the room for the next ones.
  room_ = was_tight ? first_room_ : std::min(room_, largest_ * holders_ / 2);
  has_shrunk_ = true;
}

}  // namespace hitweave::flow
