#include "detectors/pf/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/conditions.hpp"
#include "detectors/pf/run3_cells.hpp"
#include "math/elementary.hpp"

namespace hitweave::pf {
namespace {

constexpr int kFirstWideRing = 21;
constexpr std::array kAxes{"x_cm", "y_cm", "z_cm"};

Address turned(Address cell, int sense) {
  cell.iphi = (cell.iphi + 71 + sense * (std::abs(cell.ieta) < kFirstWideRing ? 1 : 2)) % 72 + 1;
  return cell;
}

Address inward(Address cell) {
  cell.ieta = std::abs(cell.ieta) == 1 ? -cell.ieta : cell.ieta - (cell.ieta > 0 ? 1 : -1);
  return cell;
}

Address outward(Address cell) {
  cell.ieta += cell.ieta > 0 ? 1 : -1;
  if (std::abs(cell.ieta) == kFirstWideRing && cell.iphi % 2 == 0) --cell.iphi;
  return cell;
}

/// CMSSW's rules since 2023. They never link two depths, or the barrel and an endcap.
std::array<int, kNeighbours> neighbours_by_rule(const Places& places, const Address& cell) {
  const std::array<Address, kNeighbours> steps{turned(cell, 1),
                                               turned(cell, -1),
                                               inward(cell),
                                               outward(cell),
                                               turned(inward(cell), 1),
                                               turned(inward(cell), -1),
                                               outward(turned(cell, 1)),
                                               outward(turned(cell, -1))};
  std::array<int, kNeighbours> found{};
  for (int i = 0; i < kNeighbours; ++i)
    found.at(i) = i >= kSides && steps.at(i) == outward(cell) ? -1 : places.of(steps.at(i));
  if (found[2] < 0) found[4] = found[5] = -1;
  return found;
}

std::vector<Channel> read_cells(const Table& table) {
  if (table.rows() == 0 || table.rows() > kMaxCells)
    throw InputError(fmt::format("{} has {} cells; it needs 1 to {}", table.name, table.rows(), kMaxCells));
  std::vector<Channel> cells;
  for (std::size_t index = 0; index < table.rows(); ++index) {
    const Row row(table, index);
    const std::int64_t detid = table["detid"].integer(index);
    const std::optional<Address> address = address_of(detid);
    if (!address) row.fail(fmt::format("{} is no id of the barrel or the endcap", detid));
    Channel& cell = cells.emplace_back(Channel{static_cast<int>(detid), *address, {}});
    for (int axis = 0; axis < 3; ++axis) cell.position.at(axis) = static_cast<float>(row.number(kAxes.at(axis)));
    const float rho = std::hypot(cell.position[0], cell.position[1]);
    if (rho < 1 || std::hypot(rho, cell.position[2]) > 1500)
      row.fail("a cell must be 1 cm off the axis and within 15 m of the origin; are the lengths in cm?");
  }
  return cells;
}

void read_neighbours(const Table& table, const Places& places, std::vector<Channel>& cells) {
  for (std::size_t index = 0; index < table.rows(); ++index) {
    Channel& cell = cells[places.of(address_of(table["detid"].integer(index)))];
    for (int i = 0; i < kNeighbours; ++i) {
      const std::int64_t detid = table[kNeighbourColumns.at(i)].integer(index);
      // A cell that was taken out of the table is no neighbour.
      int other = places.of(address_of(detid));
      if (detid != 0 && !address_of(detid))
        Row(table, index).fail(fmt::format("{} is {}, neither an id nor 0", kNeighbourColumns.at(i), detid));
      if (other >= 0 && (cells[other].address.depth != cell.address.depth || &cells[other] == &cell))
        Row(table, index).fail(fmt::format("{} must be another cell at the same depth", kNeighbourColumns.at(i)));
      if (std::count(cell.neighbours.begin(), cell.neighbours.begin() + i, other) > 0) other = -1;
      cell.neighbours.at(i) = other;
    }
  }
}

/// Drops links that are not returned. A seed vetoes a side that is in line with it, which those across rings 20 and 21
/// are not.
void settle_links(std::vector<Channel>& cells) {
  constexpr double kInLine = 0.01;
  const std::vector<Channel> before = cells;
  for (int own = 0; own < std::ssize(cells); ++own) {
    Channel& cell = cells[own];
    for (int i = 0; i < kNeighbours; ++i) {
      if (cell.neighbours.at(i) < 0) continue;
      const Channel& other = before[cell.neighbours.at(i)];
      const auto back = std::ranges::find(other.neighbours, own) - other.neighbours.begin();
      const double turn = std::abs(std::remainder(cell.phi - other.phi, 2 * math::kPi));
      if (back == kNeighbours) cell.neighbours.at(i) = -1;
      if (i < kSides && back < kSides && std::min(turn, std::abs(cell.eta - other.eta)) <= kInLine)
        cell.vetoers |= 1 << i;
    }
  }
}

}  // namespace

std::optional<Address> address_of(std::int64_t detid) {
  const auto field = [&](int first, int bits) { return static_cast<int>(detid >> first & ((1 << bits) - 1)); };
  const bool is_old = field(24, 1) == 0;
  const int ring = is_old ? field(7, 6) : field(10, 9);
  const Address address{field(25, 3), field(is_old ? 13 : 19, 1) == 1 ? ring : -ring, field(0, is_old ? 7 : 10),
                        is_old ? field(14, 10) : field(20, 4)};
  const bool is_valid = detid >> 28 == 4 && (address.subdet == kBarrel || address.subdet == kEndcap) && ring >= 1 &&
                        ring <= 29 && address.iphi >= 1 && address.iphi <= 72 && address.depth >= 1 &&
                        address.depth <= 7;
  return is_valid ? std::optional(address) : std::nullopt;
}

int detid_of(const Address& address) {
  return 4 << 28 | address.subdet << 25 | 1 << 24 | address.depth << 20 | (address.ieta > 0 ? 1 << 19 : 0) |
         std::abs(address.ieta) << 10 | address.iphi;
}

Places::Places(const std::vector<Channel>& channels) {
  for (const Channel& channel : channels) {
    if (!by_id_.emplace(detid_of(channel.address), static_cast<int>(by_id_.size())).second)
      throw InputError(fmt::format("the geometry has cell {} twice", channel.detid));
  }
}

int Places::of(const std::optional<Address>& address) const {
  const auto found = address ? by_id_.find(detid_of(*address)) : by_id_.end();
  return found == by_id_.end() ? -1 : found->second;
}

std::vector<Channel> channels_of(const Conditions& conditions) {
  const Table* table = table_in(conditions, "geometry");
  std::vector<Channel> cells = table != nullptr ? read_cells(*table) : run3_cells();
  std::ranges::sort(cells, {}, &Channel::detid);
  const Places places(cells);
  for (Channel& cell : cells) {
    const auto [x, y, z] = std::array<double, 3>{cell.position[0], cell.position[1], cell.position[2]};
    const double rho = std::sqrt(x * x + y * y);
    cell.eta = std::copysign(math::log((std::abs(z) + std::sqrt(rho * rho + z * z)) / rho), z);
    cell.phi = math::atan2(y, x);
  }
  const auto is_given = [&](const char* column) { return table != nullptr && table->find(column) != nullptr; };
  if (table != nullptr && std::ranges::any_of(kNeighbourColumns, is_given)) {
    if (!std::ranges::all_of(kNeighbourColumns, is_given)) {
      throw InputError(fmt::format("{} has some neighbours but no column {}", table->name,
                                   *std::ranges::find_if_not(kNeighbourColumns, is_given)));
    }
    read_neighbours(*table, places, cells);
  } else {
    for (Channel& cell : cells) cell.neighbours = neighbours_by_rule(places, cell.address);
  }
  settle_links(cells);
  return cells;
}

Table geometry_table(const Conditions& conditions, bool /*per_channel*/) {
  const std::vector<Channel> cells = channels_of(conditions);
  Table table;
  const auto add = [&](const char* name, auto value_of) {
    Column& column = table.columns.emplace_back(name, type_of<decltype(value_of(cells.front()))>());
    for (const Channel& cell : cells) column.push_back(value_of(cell));
  };
  add("detid", [](const Channel& cell) { return cell.detid; });
  add("subdet", [](const Channel& cell) { return cell.address.subdet; });
  add("ieta", [](const Channel& cell) { return cell.address.ieta; });
  add("iphi", [](const Channel& cell) { return cell.address.iphi; });
  add("depth", [](const Channel& cell) { return cell.address.depth; });
  for (int axis = 0; axis < 3; ++axis) add(kAxes.at(axis), [&](const Channel& cell) { return cell.position.at(axis); });
  for (int i = 0; i < kNeighbours; ++i) {
    add(kNeighbourColumns.at(i),
        [&](const Channel& cell) { return cell.neighbours.at(i) < 0 ? 0 : cells[cell.neighbours.at(i)].detid; });
  }
  return table;
}

}  // namespace hitweave::pf
