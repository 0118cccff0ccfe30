#include "detectors/velo/formats/raw_event.hpp"

#include <cstring>

namespace hitweave::lhcb {

void RawEventBuilder::add(std::uint32_t head, std::span<const std::uint8_t> body) {
  banks_.push_back(head);
  const std::size_t held = banks_.size();
  banks_.resize(held + body.size() / 4);
  if (body.size() >= 4) std::memcpy(&banks_[held], body.data(), body.size() / 4 * 4);
  ends_.push_back(static_cast<std::uint32_t>(4 * banks_.size()));
}

void RawEventBuilder::finish(std::vector<std::uint32_t>& words) {
  words = {static_cast<std::uint32_t>(ends_.size()), 0};
  words.insert(words.end(), ends_.begin(), ends_.end());
  words.insert(words.end(), banks_.begin(), banks_.end());
  ends_.clear();
  banks_.clear();
}

std::vector<std::span<const std::uint32_t>> banks_of(std::span<const std::uint32_t> words) {
  std::vector<std::span<const std::uint32_t>> banks;
  for (std::size_t i = 1; i <= words[0]; ++i)
    banks.push_back(words.subspan(2 + words[0] + words[i] / 4, (words[i + 1] - words[i]) / 4));
  return banks;
}

}  // namespace hitweave::lhcb
