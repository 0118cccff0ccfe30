#pragma once

namespace hitweave::compute {

/// Groups or items in the order in which a GPU's lanes should take them; see by_size.hpp.
struct SizeOrder {
  int limit;
  int* order;  // `limit` entries, with -1 in the places of those that are heavy or have no work
  int* heavy;  // as many, and one more for their count; null if none can be heavy
};

}  // namespace hitweave::compute
