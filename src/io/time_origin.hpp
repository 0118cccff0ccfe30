#pragma once

#include <cstdint>
#include <optional>

#include "hitweave/reconstructor.hpp"

namespace hitweave::io {

/// Turns a stream's stamps in 64-bit integers into the float64 times that kernels read. Stamps that are too large for
/// that, such as those since 1970, count from the whole second that is nearest to the first ones.
class TimeOrigin {
 public:
  explicit TimeOrigin(Memory memory = nullptr) : memory_(std::move(memory)) {}

  /// Null for times in float64, which serve as they are.
  std::shared_ptr<const Column> converted(const ColumnView& stamps);

  [[nodiscard]] std::int64_t ns() const { return origin_.value_or(0); }

 private:
  std::optional<std::int64_t> origin_;
  Memory memory_;
};

}  // namespace hitweave::io
