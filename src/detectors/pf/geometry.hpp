#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "detectors/pf/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::pf {

inline constexpr int kBarrel = 1;
inline constexpr int kEndcap = 2;

struct Address {
  int subdet, ieta, iphi, depth;

  bool operator==(const Address&) const = default;
};

/// Nothing unless the id, in the current layout or the old one, is one of the barrel or the endcap.
std::optional<Address> address_of(std::int64_t detid);

/// In the current layout.
int detid_of(const Address& address);

inline constexpr std::array<const char*, kNeighbours> kNeighbourColumns{
    "phi_up",        "phi_down",        "inward",         "outward",
    "inward_phi_up", "inward_phi_down", "outward_phi_up", "outward_phi_down"};

struct Channel {
  int detid;
  Address address;
  std::array<float, 3> position;  // of its front face, in cm; CMSSW too keeps it in single precision
  double eta = 0, phi = 0;
  std::array<int, kNeighbours> neighbours = {};  // places among the channels, or -1
  std::uint8_t vetoers = 0;                      // see Cell

  float noise = 0, seed = 0;
  bool is_masked = false;
};

/// Finds channels by their addresses.
class Places {
 public:
  explicit Places(const std::vector<Channel>& channels);

  /// -1 if there is no such cell.
  [[nodiscard]] int of(const std::optional<Address>& address) const;

 private:
  std::unordered_map<int, int> by_id_;
};

/// The cells of the `geometry` table, or of Run 3, in the order of their ids and with their neighbours.
std::vector<Channel> channels_of(const Conditions& conditions);

Table geometry_table(const Conditions& conditions, bool per_channel);

}  // namespace hitweave::pf
