#pragma once

#include <cstdint>

#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::compute {

/// The host never sees event offsets that are in the caller's device memory, and kernels trust them. So they get a
/// copy, in which all events are empty if the offsets do not rise from 0 to at most `n_hits`.
struct OffsetCheck {
  const std::uint32_t* given;
  int n_events;
  std::uint32_t n_hits;
  std::uint32_t* checked;
  int *is_refused, *event_count;
};

template <Target kTarget>
void launch_kernels(Queue& queue, const OffsetCheck& check);

}  // namespace hitweave::compute
