#pragma once

#include <vector>

#include "core/schema.hpp"

namespace hitweave {

/// A batch's result as files hold it: each table starts with the keys of the rows above it.
/// `event_keys` has a row for each event.
Tables with_keys(const Tables& result, const std::vector<ResultSpec>& specs, const Table& event_keys);

}  // namespace hitweave
