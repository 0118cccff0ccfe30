#include "velo/sample.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "detectors/velo/detector.hpp"
#include "detectors/velo/formats/raw_writer.hpp"

namespace hitweave::test {
namespace {

Table table_of(const Picture& pixels) {
  Table table{"hits", {{"sensor", Type::int32}, {"col", Type::int32}, {"row", Type::int32}}};
  table.resize(pixels.size());
  int* columns[3]{table.columns[0].values<int>().data(), table.columns[1].values<int>().data(),
                  table.columns[2].values<int>().data()};
  for (const velo::Pixel& pixel : pixels) {
    *columns[0]++ = pixel.sensor;
    *columns[1]++ = pixel.column;
    *columns[2]++ = pixel.row;
  }
  return table;
}

template <class Item>
std::vector<Item> joined(const std::vector<std::vector<Item>>& events, std::vector<std::uint32_t>& offsets) {
  std::vector<Item> all;
  offsets = {0};
  for (const std::vector<Item>& event : events) {
    all.insert(all.end(), event.begin(), event.end());
    offsets.push_back(static_cast<std::uint32_t>(all.size()));
  }
  return all;
}

}  // namespace

Conditions velo_conditions(const Changes& changes) { return conditions_of(velo::detector(), changes); }

std::vector<Picture> simulate_velo(int events) {
  const Table hits = velo::detector().make_simulator(velo_conditions())->events(1, 0, events)["hits"];
  std::vector<Picture> pictures(events);
  const auto entry = [&](int column, std::size_t row) { return hits.columns[column].values<int>()[row]; };
  for (std::size_t row = 0; row < hits.rows(); ++row)
    pictures[hits.columns[0].integer(row)].push_back({entry(1, row), entry(2, row), entry(3, row)});
  return pictures;
}

Picture random_picture(int sensor, int columns, int rows, double occupancy, unsigned seed) {
  std::mt19937 random(seed);
  Picture pixels;
  for (int i = 0; i < columns * rows; ++i) {
    if (static_cast<double>(random()) < occupancy * 0x1p32) pixels.push_back({sensor, i / rows, i % rows});
  }
  return pixels;
}

RawWords raw_of(Picture pixels, int bank_version) {
  if (!std::ranges::is_sorted(pixels, {}, &velo::Pixel::sensor)) std::ranges::sort(pixels, {}, &velo::Pixel::sensor);
  return lhcb::encode_pixels(table_of(pixels), 0, pixels.size(), bank_version);
}

std::size_t place_of_bank(const RawWords& raw, int bank) { return 2 + raw[0] + raw[1 + bank] / 4; }

Tables run_raw(const std::vector<RawWords>& events, const Conditions& conditions, const Options& options) {
  std::vector<std::uint32_t> offsets;
  const RawWords words = joined(events, offsets);
  return velo::Reconstructor(conditions, options).run(velo::RawEvents{offsets, words});
}

Tables run_pixels(const std::vector<Picture>& events, const Conditions& conditions, const Options& options) {
  std::vector<std::uint32_t> offsets;
  const Table table = table_of(joined(events, offsets));
  return velo::Reconstructor(conditions, options)
      .run(
          velo::Pixels{offsets, table["sensor"].values<int>(), table["col"].values<int>(), table["row"].values<int>()});
}

testing::AssertionResult equals_flood_fill(const Tables& result, const std::vector<Picture>& events) {
  using Cluster = std::tuple<std::uint32_t, std::int64_t, int, double, double>;
  const Table& table = result["clusters"];
  const auto ids = table["lhcb_id"].values<std::uint32_t>();
  const auto sizes = table["size"].values<int>();
  const auto sensors = table["sensor"].values<std::uint8_t>();
  const auto columns = table["col"].values<float>();
  const auto rows = table["row"].values<float>();
  std::size_t row = 0;
  for (std::size_t event = 0; event < events.size(); ++event) {
    std::vector<Cluster> expected;
    std::vector<Cluster> found;
    for (const velo::PlainCluster& own : velo::flood_fill(events[event])) {
      const auto mean = [&](std::int64_t sum) { return static_cast<double>(sum) / static_cast<double>(own.size); };
      expected.emplace_back(own.lhcb_id(), own.size, own.sensor, mean(own.column_sum), mean(own.row_sum));
    }
    for (const std::size_t end = row + result["events"]["n_clusters"].integer(event); row < end; ++row)
      found.emplace_back(ids[row], sizes[row], sensors[row], columns[row], rows[row]);
    std::ranges::sort(expected);
    std::ranges::sort(found);
    const auto agree = [](const Cluster& a, const Cluster& b) {
      return std::get<0>(a) == std::get<0>(b) && std::get<1>(a) == std::get<1>(b) && std::get<2>(a) == std::get<2>(b) &&
             std::abs(std::get<3>(a) - std::get<3>(b)) + std::abs(std::get<4>(a) - std::get<4>(b)) < 1e-4;
    };
    if (!std::ranges::equal(expected, found, agree))
      return testing::AssertionFailure() << "event " << event << " differs, with " << found.size() << " clusters for "
                                         << expected.size();
  }
  return testing::AssertionSuccess();
}

}  // namespace hitweave::test
