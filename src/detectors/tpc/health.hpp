#pragma once

// How the field and the layout of a run are stated, and how conditions that do not fit its data show.

#include "detectors/detector.hpp"

namespace hitweave::tpc {

RunCondition field_condition();
std::vector<TrackHealth> track_health(const Settings& settings);

bool is_layout_open(const Conditions& conditions);

/// The outer rows lie centimetres apart in the two layouts. See `Learning`.
std::optional<Settings> learn_layout(std::span<const ColumnView> hits, std::size_t first, std::size_t last,
                                     const Conditions& conditions);

}  // namespace hitweave::tpc
