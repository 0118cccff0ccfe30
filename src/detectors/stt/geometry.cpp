#include "detectors/stt/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "core/conditions.hpp"
#include "detectors/straws/tables.hpp"
#include "detectors/stt/panda_tubes.hpp"

namespace hitweave::stt {
namespace {

constexpr double kLeastSkew = 0.01;

double length_of(double x, double y) { return std::sqrt(x * x + y * y); }
bool is_skewed(const Tube& tube) { return length_of(tube.dx_dz, tube.dy_dz) > kLeastSkew; }

Table source_table(const Conditions& conditions) {
  const Table* given = table_in(conditions, "geometry");
  return given != nullptr ? *given : panda_tubes();
}

/// With x and y at z = 0, for now.
Tube tube_of(const Row& row) {
  const double dir_z = row.number("dir_z");
  const double across = length_of(row.number("dir_x"), row.number("dir_y"));
  if (!(across < 0.2 * std::abs(dir_z))) row.fail("the wire must be within 11 degrees of the beam");
  if (row.number("half_length_cm") <= 0) row.fail("a straw's length must be positive");
  const double reach = row.number("half_length_cm") * std::abs(dir_z) / length_of(across, dir_z);
  const double z = row.number("z_cm");
  const double dx_dz = row.number("dir_x") / dir_z;
  const double dy_dz = row.number("dir_y") / dir_z;
  return {row.integer("straw", 0, straws::kMaxStrawId),
          row.integer("layer", 0, kLayers - 1),
          row.integer("sector", 0, kSectors - 1),
          row.number("x_cm") - z * dx_dz,
          row.number("y_cm") - z * dy_dz,
          dx_dz,
          dy_dz,
          z - reach,
          z + reach};
}

class GeometryBuilder {
 public:
  explicit GeometryBuilder(const Table& table) : origin_(table.name) {
    std::set<int> ids;
    for (std::size_t i = 0; i < table.rows(); ++i) {
      const Row row(table, i);
      const Tube tube = tube_of(row);
      if (!ids.insert(tube.id).second) row.fail(fmt::format("straw {} is there twice", tube.id));
      if (ids.size() > kMaxSlots) row.fail(fmt::format("the limit is {} straws", kMaxSlots));
      tubes_[tube.layer][tube.sector].push_back(tube);
    }
  }

  Geometry build() {
    find_blocks();
    move_to_middle();
    for (int sector = 0; sector < kSectors; ++sector) find_normal(sector);
    for (int layer = 0; layer < kLayers; ++layer) {
      geometry_.first_slot[layer] = slots();
      for (int sector = 0; sector < kSectors; ++sector) add_row(layer, sector);
      // The index of a bunch goes by groups of slots, which must not straddle two layers.
      geometry_.tube_of_slot.resize((slots() + 3) / 4 * 4, -1);
    }
    geometry_.first_slot[kLayers] = slots();
    if (slots() > kVoidSlot) fail(fmt::format("the rows have over {} places for straws", kVoidSlot));
    return geometry_;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", origin_, cause)); }
  [[nodiscard]] int slots() const { return static_cast<int>(geometry_.tube_of_slot.size()); }

  void find_blocks() {
    std::string kinds;
    for (int layer = 0; layer < kLayers; ++layer) {
      char kind = '-';
      for (const std::vector<Tube>& row : tubes_[layer]) {
        for (const Tube& tube : row) {
          if (kind != '-' && is_skewed(tube) != (kind == 's'))
            fail(fmt::format("layer {} has both axial and skewed straws", layer));
          kind = is_skewed(tube) ? 's' : 'a';
        }
      }
      kinds += kind;
    }
    kinds.erase(kinds.find_last_not_of('-') + 1);
    const auto end_of = [&](char kind, int from) {
      return static_cast<int>(std::min(kinds.find_first_not_of(kind, from), kinds.size()));
    };
    constexpr int kLeastAxial = 5;
    const int stereo = geometry_.first_stereo = end_of('a', 0);
    const int outer = geometry_.first_outer = end_of('s', stereo);
    const int end = geometry_.n_layers = end_of('a', outer);
    if (end == std::ssize(kinds) && stereo >= kLeastAxial && end - outer >= kLeastAxial && (outer - stereo) % 2 == 0)
      return;
    fail(fmt::format(
        "from layer 0 outward there must be at least {0} axial layers, skewed double layers, and at least {0} axial "
        "ones; these run \"{1}\" (a: axial, s: skewed, -: missing)",
        kLeastAxial, kinds));
  }

  void move_to_middle() {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    const auto for_each_tube = [&](auto body) {
      for (auto& layer : tubes_) {
        for (std::vector<Tube>& row : layer) std::for_each(row.begin(), row.end(), body);
      }
    };
    for_each_tube([&](const Tube& tube) {
      low = std::min(low, tube.z_low);
      high = std::max(high, tube.z_high);
    });
    geometry_.z_middle = (low + high) / 2;
    for_each_tube([&](Tube& tube) {
      tube.x += geometry_.z_middle * tube.dx_dz;
      tube.y += geometry_.z_middle * tube.dy_dz;
    });
  }

  /// From the two ends of the sector's first outer row.
  void find_normal(int sector) {
    const std::vector<Tube>& row = tubes_[geometry_.first_outer][sector];
    if (row.size() < 2) fail(fmt::format("layer {} needs straws in sector {}", geometry_.first_outer, sector));
    const auto farthest_from = [&](const Tube& from) {
      return *std::ranges::max_element(
          row, {}, [&](const Tube& own) { return std::pair(length_of(own.x - from.x, own.y - from.y), own.id); });
    };
    const Tube a = farthest_from(*std::ranges::min_element(row, {}, &Tube::id));
    const Tube b = farthest_from(a);
    const double outward = std::copysign(1 / length_of(b.x - a.x, b.y - a.y), a.x * b.y - a.y * b.x);
    const double cos = geometry_.sector_cos[sector] = (b.y - a.y) * outward;
    const double sin = geometry_.sector_sin[sector] = (a.x - b.x) * outward;
    if (sector == 0) return;
    const double turn = geometry_.sector_cos[sector - 1] * sin - geometry_.sector_sin[sector - 1] * cos;
    if (!(turn > 0.8 && geometry_.sector_cos[sector - 1] * cos + geometry_.sector_sin[sector - 1] * sin > 0.4))
      fail(fmt::format("sector {} must lie 60 degrees counter-clockwise from sector {}", sector, sector - 1));
  }

  void add_row(int layer, int sector) {
    constexpr double kMostSlack = 0.2;  // of the pitch
    std::vector<Tube>& tubes = tubes_[layer][sector];
    TubeRow& row = geometry_.rows[layer][sector];
    row.first_slot = slots();
    if (tubes.empty()) return;
    const double cos = geometry_.sector_cos[sector];
    const double sin = geometry_.sector_sin[sector];
    const auto u_of = [&](const Tube& tube) { return tube.y * cos - tube.x * sin; };
    const auto depth_of = [&](const Tube& tube) { return tube.x * cos + tube.y * sin; };
    std::ranges::sort(tubes, {}, [&](const Tube& tube) { return std::pair(u_of(tube), tube.id); });
    std::vector<double> gaps;
    for (std::size_t i = 1; i < tubes.size(); ++i) gaps.push_back(u_of(tubes[i]) - u_of(tubes[i - 1]));
    std::ranges::sort(gaps);
    const double span = u_of(tubes.back()) - u_of(tubes.front());
    if (!gaps.empty()) {
      const double usual = gaps[(gaps.size() - 1) / 2];
      if (!(usual > 0.5 && usual < 2)) {
        fail(fmt::format("the straws of layer {} in sector {} are {:.3g} apart; lengths must be in cm", layer, sector,
                         usual));
      }
      row.pitch = span / std::round(span / usual);
    }
    row.depth = depth_of(tubes[tubes.size() / 2]);
    row.first_u = u_of(tubes.front());
    if (span > kMaxSlots) fail(fmt::format("layer {} is {:.0f} cm long in sector {}", layer, span, sector));
    row.n_slots = static_cast<int>(std::round(span / row.pitch)) + 1;
    geometry_.tube_of_slot.resize(row.first_slot + row.n_slots, -1);
    for (Tube& tube : tubes) {
      const double place = std::round((u_of(tube) - row.first_u) / row.pitch);
      const double slack = length_of(u_of(tube) - row.first_u - place * row.pitch, depth_of(tube) - row.depth);
      tube.slot = row.first_slot + static_cast<int>(place);
      if (slack > kMostSlack * row.pitch || geometry_.tube_of_slot[tube.slot] >= 0) {
        fail(fmt::format("straw {} is out of line with the others of layer {} in sector {}", tube.id, layer, sector));
      }
      geometry_.slack = std::max(geometry_.slack, slack);
      geometry_.tube_of_slot[tube.slot] = static_cast<int>(geometry_.tubes.size());
      geometry_.tubes.push_back(tube);
    }
  }

  std::string origin_;
  std::array<std::array<std::vector<Tube>, kSectors>, kLayers> tubes_;
  Geometry geometry_{};
};

}  // namespace

std::set<int> Geometry::ids() const {
  std::set<int> all;
  for (const Tube& tube : tubes) all.insert(tube.id);
  return all;
}

std::vector<int> Geometry::neighbours_of(const Tube& tube) const {
  constexpr double kTouching = 1.3;  // of the pitch; the next nearest are at 1.73
  const double reach = kTouching * rows[tube.layer][tube.sector].pitch;
  std::vector<int> slots;
  const int last_slot = first_slot[std::min(tube.layer + 2, kLayers)];
  for (int slot = first_slot[std::max(tube.layer - 1, 0)]; slot < last_slot && !is_stereo(tube.layer); ++slot) {
    if (tube_of_slot[slot] < 0 || slot == tube.slot) continue;
    const Tube& other = tubes[tube_of_slot[slot]];
    const double dx = other.x - tube.x;
    const double dy = other.y - tube.y;
    if (dx * dx + dy * dy < reach * reach && !is_stereo(other.layer)) slots.push_back(slot);
  }
  return slots;
}

Geometry load_geometry(const Conditions& conditions) { return GeometryBuilder(source_table(conditions)).build(); }

Table geometry_table(const Conditions& conditions, bool /*per_channel*/) {
  load_geometry(conditions);
  Table table = source_table(conditions);
  table.name = "geometry";
  return table;
}

}  // namespace hitweave::stt
