#include "detectors/pf/calorimeter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/conditions.hpp"
#include "core/text.hpp"

namespace hitweave::pf {
namespace {

/// Noise and seed thresholds in GeV, for the depths 1, 2, and all beyond.
struct Thresholds {
  std::array<float, 3> noise, seed;
};

struct NamedSet {
  const char* name;
  Thresholds barrel, endcap;
};

constexpr Thresholds kOldBarrel{{0.8F, 0.8F, 0.8F}, {1.0F, 1.0F, 1.0F}};
constexpr Thresholds kNewEndcap{{0.1F, 0.2F, 0.2F}, {0.1375F, 0.275F, 0.275F}};
constexpr std::array kNamedSets{
    NamedSet{"phase0", kOldBarrel, {{0.8F, 0.8F, 0.8F}, {1.1F, 1.1F, 1.1F}}},
    NamedSet{"2018", kOldBarrel, kNewEndcap},
    NamedSet{"2022", {{0.1F, 0.2F, 0.3F}, {0.125F, 0.25F, 0.35F}}, kNewEndcap},
    NamedSet{"2023", {{0.4F, 0.3F, 0.3F}, {0.6F, 0.5F, 0.5F}}, kNewEndcap},
};

const NamedSet& set_named(const std::string& name) {
  for (const NamedSet& set : kNamedSets) {
    if (name == set.name) return set;
  }
  throw InputError(fmt::format("thresholds must be one of {}, not {}; a file of them is a threshold_table",
                               listed(kNamedSets, &NamedSet::name), shown(name)));
}

/// Calls `apply(row, channel)` for the cells that each row of a table names: by id, or by parts of the address.
template <class Apply>
void for_named_cells(const Table& table, Calorimeter& calorimeter, Apply apply) {
  constexpr std::array kParts{std::pair("subdet", &Address::subdet), std::pair("ieta", &Address::ieta),
                              std::pair("iphi", &Address::iphi), std::pair("depth", &Address::depth)};
  const Column* ids = table.find("detid");
  if (ids == nullptr &&
      std::ranges::none_of(kParts, [&](const auto& part) { return table.find(part.first) != nullptr; }))
    throw InputError(fmt::format("{} needs the column detid, or some of subdet, ieta, iphi and depth", table.name));
  for (std::size_t index = 0; index < table.rows(); ++index) {
    const Row row(table, index);
    if (ids != nullptr) {
      // Tables of a database have cells that a geometry may lack, such as those of HF.
      const std::int64_t detid = ids->integer(index);
      if (detid >> 28 != 4) row.fail(fmt::format("{} is no id of the hadron calorimeter", detid));
      if (const int place = calorimeter.places.of(address_of(detid)); place >= 0)
        apply(row, calorimeter.channels[place]);
      continue;
    }
    Address wanted{};
    for (const auto& [column, part] : kParts)
      wanted.*part = table.find(column) != nullptr ? row.integer(column, -72, 72) : 0;
    bool is_used = false;
    for (Channel& channel : calorimeter.channels) {
      const auto differs = [&](const auto& part) {
        return wanted.*part.second != 0 && wanted.*part.second != channel.address.*part.second;
      };
      if (std::ranges::any_of(kParts, differs)) continue;
      apply(row, channel);
      is_used = true;
    }
    if (!is_used) row.fail("the geometry has no such cell");
  }
}

}  // namespace

Calorimeter build_calorimeter(const Conditions& conditions) {
  const NamedSet& set = set_named(conditions.settings.text("thresholds"));
  const std::vector<Channel> channels = channels_of(conditions);
  Calorimeter calorimeter{channels, Places(channels)};
  for (Channel& channel : calorimeter.channels) {
    const Thresholds& own = channel.address.subdet == kBarrel ? set.barrel : set.endcap;
    channel.noise = own.noise.at(std::min(channel.address.depth, 3) - 1);
    channel.seed = own.seed.at(std::min(channel.address.depth, 3) - 1);
  }
  if (const Table* table = table_in(conditions, "threshold_table")) {
    for_named_cells(*table, calorimeter, [](const Row& row, Channel& channel) {
      // The weights are logarithms of an energy over it.
      constexpr double kLeastNoiseGev = 0.001;
      if (row.number("noise_gev") < kLeastNoiseGev)
        row.fail(fmt::format("noise_gev must be {} or more", kLeastNoiseGev));
      channel.noise = static_cast<float>(row.number("noise_gev"));
      channel.seed = static_cast<float>(row.number("seed_gev"));
    });
  }
  if (const Table* table = table_in(conditions, "mask"))
    for_named_cells(*table, calorimeter, [](const Row& /*row*/, Channel& channel) { channel.is_masked = true; });
  return calorimeter;
}

}  // namespace hitweave::pf
