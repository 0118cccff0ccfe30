#pragma once

// The banks within a record of an MDF file. The types are those of LHCb's RawBank::BankType.

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "detectors/velo/formats/raw_event.hpp"

namespace hitweave::lhcb {

inline constexpr std::uint16_t kBankMagic = 0xCBCB;
inline constexpr std::size_t kBankHeaderBytes = 8;
inline constexpr std::uint8_t kOdinType = 16;
inline constexpr std::uint8_t kVeloType = 63;
inline constexpr std::uint8_t kRetinaType = 73;

struct RecordContents {
  std::vector<RawEvent> crossings;  ///< at least one
  bool has_velo = false;
  std::set<int> other_types;
};

/// A bank that is broken or lost becomes one that the detector flags. Data that cannot be decoded is an `InputError`.
RecordContents read_banks(std::span<const std::uint8_t> banks);

}  // namespace hitweave::lhcb
