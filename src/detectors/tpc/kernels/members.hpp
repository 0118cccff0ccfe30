#pragma once

// Visitors over the members of one or more states, which may hold numbers or lanes.

#include "detectors/tpc/workspace.hpp"
#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE {

template <class Visit, class... States>
HITWEAVE_FN void for_each_shared_member(Visit visit, States&... states) {
  visit(states.x...);
  visit(states.y...);
  visit(states.z...);
  visit(states.curvature...);
  visit(states.tan_dip...);
  HITWEAVE_UNROLLED
  for (int i = 0; i < BendErrors<float>::kEntries; ++i) visit(states.bend.lower[i]...);
  HITWEAVE_UNROLLED
  for (int i = 0; i < DipErrors<float>::kEntries; ++i) visit(states.dip.lower[i]...);
}

template <class Visit, class... Helices>
HITWEAVE_FN void for_each_helix_member(Visit visit, Helices&... helices) {
  for_each_shared_member(visit, helices...);
  visit(helices.along_x...);
  visit(helices.along_y...);
}

template <class Visit, class... Walkers>
HITWEAVE_FN void for_each_walker_member(Visit visit, Walkers&... walkers) {
  for_each_shared_member(visit, walkers...);
  visit(walkers.x_shift...);
  visit(walkers.sin_phi...);
  visit(walkers.merit...);
  visit(walkers.z_origin...);
  visit(walkers.half...);
  visit(walkers.row...);
  visit(walkers.line...);
  visit(walkers.misses...);
}

}  // namespace hitweave::tpc::inline HITWEAVE_TARGET_NAMESPACE
