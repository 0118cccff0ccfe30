#pragma once

#include <cstdint>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::flow {

/// A result names hits by their place in their event. This digest of a run's first hits shows whether a sample has the
/// same hits in the same places.
class HitOrder {
 public:
  /// The next events, or the next hits of a stream. Columns that are not the detector's channels are ignored.
  void add(const Detector& detector, const Batch& batch);

  /// The number of events, a sum that does not depend on the order within them, and one that does. Empty without hits.
  [[nodiscard]] std::vector<std::int64_t> digest() const;

  static constexpr std::size_t kEnoughRows = 1 << 15;

 private:
  std::size_t events_ = 0, rows_ = 0;
  std::uint64_t content_ = 0, order_ = 0;
};

}  // namespace hitweave::flow
