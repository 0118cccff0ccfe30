#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hitweave::lhcb {

/// The VELO's banks of one event, laid out as core/lhcb.hpp says.
struct RawEvent {
  std::vector<std::uint32_t> words;
  std::int64_t run = -1, number = -1;  ///< from ODIN, if there is one
};

/// Puts that layout together, bank by bank.
class RawEventBuilder {
 public:
  void add(std::uint32_t head, std::span<const std::uint8_t> body);

  /// Replaces `words`, and starts afresh.
  void finish(std::vector<std::uint32_t>& words);

 private:
  std::vector<std::uint32_t> ends_, banks_;
};

/// The banks of such an event, which must be well formed.
std::vector<std::span<const std::uint32_t>> banks_of(std::span<const std::uint32_t> words);

}  // namespace hitweave::lhcb
