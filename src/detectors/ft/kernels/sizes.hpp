#pragma once

// How much work the searches have with a station or an event, for `sort_by_size`. This changes only the speed.

#include "detectors/ft/kernels/event.hpp"
#include "hitweave/kernel/by_size.hpp"

namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE {

HITWEAVE_FN int most_in_view(const Event& event, int station) {
  const int* layers = event.layers(station, kAxial);
  return max(layers[kViewLayers] - layers[0], layers[kStationLayers] - layers[kViewLayers]);
}

struct SizeOfStation {
  Workspace work;

  HITWEAVE_FN int operator()(int group) const {
    const int hits = most_in_view(Event(work, event_of(group)), outer_station_of(group));
    return hits > ForLight::kMostInView ? kHeavy : hits;
  }
};

/// By the candidates that have not been followed yet.
struct SizeOfCandidates {
  Workspace work;
  bool leaves_ft34;

  HITWEAVE_FN int operator()(int index) const {
    constexpr int kStepsPerCandidate = 5;
    const Event event(work, index);
    const int candidates = event.counts.candidates - event.counts.followed;
    int hits = most_in_view(event, kFt34);
    if (leaves_ft34) hits = max(hits, max(most_in_view(event, kFt12), most_in_view(event, kFt56)));
    if (hits > ForLight::kMostInView) return kHeavy;
    return candidates == 0 && leaves_ft34 ? kNoWork
                                          : min(1 + kStepsPerCandidate * candidates + hits / kViewLayers, kLargestSize);
  }
};

}  // namespace hitweave::ft::inline HITWEAVE_TARGET_NAMESPACE
