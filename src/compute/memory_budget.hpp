#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/algorithm.hpp"
#include "compute/portion.hpp"
#include "compute/timeline.hpp"

namespace hitweave::compute {

/// Decides how large slices are and how many run at once, so that they stay within the memory that there is.
class MemoryBudget {
 public:
  struct Plan {
    std::size_t in_flight;
    std::size_t bytes;  ///< that those slices may take together
    bool is_tight;      ///< one slice needs most of the room, so nothing of the one before may be kept
  };

  MemoryBudget(std::size_t cap, std::size_t workers) : cap_(cap), room_(cap), workers_(workers) {}

  /// Whole events, about `wanted_hits` to a portion if every worker has room for that.
  void cut(const Batch& batch, const Footprint& footprint, std::size_t wanted_hits,
           std::vector<Portion>& portions) const;

  [[nodiscard]] Timeline::Sizes stream_sizes(const StreamRules& rules, std::size_t wanted_hits) const;

  /// Throws if one portion alone is beyond the cap.
  [[nodiscard]] Plan plan(std::span<const Portion> portions, const Footprint& footprint,
                          std::size_t most_in_flight) const;

  /// The room starts at the cap, and is lowered when a device turns out to have less.
  [[nodiscard]] std::size_t room() const { return room_; }
  void set_room(std::size_t bytes) { room_ = bytes; }

 private:
  std::size_t cap_, room_, workers_;
};

}  // namespace hitweave::compute
