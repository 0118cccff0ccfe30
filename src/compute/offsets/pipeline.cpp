#include "compute/offsets/workspace.hpp"
#include "hitweave/kernel/launch.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

struct CheckOffsets {
  static constexpr const char* kName = "CheckOffsets";
  static constexpr int kThreads = 1024;
  struct Shared {};
  compute::OffsetCheck check;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    const std::uint32_t* given = check.given;
    const auto drops = team.sum(check.n_events, [&](int event) { return given[event + 1] < given[event] ? 1 : 0; });
    const bool is_sound = drops == 0 && given[0] == 0 && given[check.n_events] <= check.n_hits;
    team.for_each(check.n_events + 1, [&](int event) { check.checked[event] = is_sound ? given[event] : 0; });
    team.once([&] {
      *check.is_refused = is_sound ? 0 : 1;
      *check.event_count = check.n_events;
    });
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

namespace hitweave::compute {

template <Target kTarget>
void launch_kernels(Queue& queue, const OffsetCheck& check) {
  launch_teams(queue, CheckOffsets{check}, 1);
}

template void launch_kernels<kThisTarget>(Queue& queue, const OffsetCheck& check);

}  // namespace hitweave::compute
