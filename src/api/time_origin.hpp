#pragma once

#include <cstdint>
#include <optional>

#include "hitweave/reconstructor.hpp"

namespace hitweave {

/// Turns a stream's stamps in 64-bit integers into the float64 times that kernels read. Stamps that are too large for
/// that, such as those since 1970, count from the whole second that is nearest to the first ones.
class TimeOrigin {
 public:
  explicit TimeOrigin(Memory memory = nullptr) : times_("time_ns", Type::float64, std::move(memory)) {}

  /// Valid until the next call. Times in float64 count from the same origin.
  ColumnView counted(const ColumnView& stamps);

  [[nodiscard]] std::int64_t ns() const { return origin_.value_or(0); }
  void forget() { origin_.reset(); }

 private:
  std::optional<std::int64_t> origin_;
  Column times_;
};

}  // namespace hitweave
