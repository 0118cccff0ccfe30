#include "detectors/velo/flood_fill.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "detectors/velo/lhcb.hpp"

namespace hitweave::velo {

using lhcb::kColumns;
using lhcb::kRows;
using lhcb::kSensors;

std::uint32_t PlainCluster::lhcb_id() const {
  return static_cast<std::uint32_t>(0x80000000 | sensor << 18 | column_sum / size << 8 | row_sum / size);
}

double PlainCluster::position(const Model& model, int axis) const {
  const auto pixels = static_cast<double>(size);
  const std::int64_t column = column_sum / size;
  const double x =
      model.column_centre[column] + static_cast<double>(column_sum % size) / pixels * model.column_step[column];
  const double y = (static_cast<double>(row_sum) / pixels + 0.5) * kRowPitchMm;
  const auto& numbers = model.transform[axis];
  return numbers[0][sensor] * x + numbers[1][sensor] * y + numbers[2][sensor];
}

std::vector<Pixel> pixels_of(std::span<const std::uint32_t> raw) {
  if (raw.size() < 2 || raw[0] > raw.size() - 2) return {};
  const auto offsets = raw.subspan(1, raw[0] + 1);
  const auto payload = raw.subspan(raw[0] + 2);
  if (!std::ranges::is_sorted(offsets) || offsets.back() / 4 > payload.size() ||
      std::ranges::any_of(offsets, [](std::uint32_t offset) { return offset % 4 != 0; }))
    return {};
  std::vector<Pixel> pixels;
  std::array<int, kSensors> banks{};
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const auto bank = payload.subspan(offsets[i] / 4, (offsets[i + 1] - offsets[i]) / 4);
    if (bank.empty()) continue;
    const std::uint32_t version = bank[0] >> 16;
    const bool is_pair = version == 4;
    const int sensor = static_cast<int>(is_pair ? 2 * (bank[0] & 0x1FF) : bank[0] & 0xFFFF);
    if (version == 1 || version > 4 || sensor >= kSensors) continue;
    if (!is_pair && (bank.size() < 2 || bank[1] != bank.size() - 2)) continue;
    ++banks.at(sensor);
    if (is_pair) ++banks.at(sensor + 1);
    for (const std::uint32_t word : bank.subspan(is_pair ? 1 : 2)) {
      for (std::uint32_t bit = 0; bit < 8; ++bit) {
        if ((word >> bit & 1) == 0) continue;
        pixels.push_back({sensor + static_cast<int>(is_pair ? word >> 23 & 1 : 0),
                          static_cast<int>(2 * (word >> 14 & 0x1FF) + bit / 4),
                          static_cast<int>(4 * (word >> 8 & 63) + bit % 4)});
      }
    }
  }
  std::erase_if(pixels, [&](const Pixel& pixel) { return banks.at(pixel.sensor) > 1; });
  return pixels;
}

std::vector<PlainCluster> flood_fill(std::vector<Pixel> pixels,
                                     const std::function<void(const Pixel&, std::size_t)>& on_pixel) {
  const auto exists = [](const Pixel& own) {
    return own.sensor >= 0 && own.sensor < kSensors && own.column >= 0 && own.column < kColumns && own.row >= 0 &&
           own.row < kRows;
  };
  std::erase_if(pixels, std::not_fn(exists));
  std::ranges::stable_sort(pixels, {}, &Pixel::sensor);
  std::vector<PlainCluster> clusters;
  std::vector<bool> picture(std::size_t{kColumns} * kRows);
  const auto is_on = [&](const Pixel& pixel) { return picture[pixel.column * kRows + pixel.row]; };
  std::vector<Pixel> open;
  for (auto first = pixels.begin(); first != pixels.end();) {
    const auto last = std::ranges::upper_bound(first, pixels.end(), first->sensor, {}, &Pixel::sensor);
    for (auto pixel = first; pixel != last; ++pixel) is_on(*pixel) = true;
    for (; first != last; ++first) {
      if (!is_on(*first)) continue;
      PlainCluster& cluster = clusters.emplace_back(PlainCluster{first->sensor, 0, 0, 0});
      is_on(*first) = false;
      for (open.assign(1, *first); !open.empty();) {
        const Pixel own = open.back();
        open.pop_back();
        if (on_pixel) on_pixel(own, clusters.size() - 1);
        cluster = {own.sensor, cluster.size + 1, cluster.column_sum + own.column, cluster.row_sum + own.row};
        for (int around = 0; around < 9; ++around) {
          const Pixel next{own.sensor, own.column + around / 3 - 1, own.row + around % 3 - 1};
          if (!exists(next) || !is_on(next)) continue;
          is_on(next) = false;
          open.push_back(next);
        }
      }
    }
  }
  return clusters;
}

}  // namespace hitweave::velo
