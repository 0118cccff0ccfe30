#pragma once

#include "detectors/ft/kernels/candidate.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

/// Follows the new candidates through FT34, inside the dipole: first along the bent track among the
/// axial hits, then among the stereo hits. The "circle" has the curvature of the real field at each z.
template <class Form>
struct Circle : Form {
  static constexpr const char* kName = "Circle";
  using Shared = typename Form::Memory;
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Event event(work, index);
    for (int i = event.counts.followed; i < event.counts.candidates; ++i)
      follow_both_views(team, shared, event, event.candidates()[i], kFt34);
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
