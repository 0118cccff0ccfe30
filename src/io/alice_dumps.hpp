#pragma once

#include <memory>

#include "io/event_reader.hpp"

namespace hitweave::io {

/// The events of ALICE's standalone trackers: one event.N.dump, or a folder of them in numeric order, in the layout of
/// AliRoot or of O2. Each has the number in its name. Null if `path` is neither.
std::unique_ptr<EventSource> open_alice_dumps(const Path& path, EventRange range, std::size_t max_event_rows);

}  // namespace hitweave::io
