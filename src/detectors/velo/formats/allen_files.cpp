#include "detectors/velo/formats/allen_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "detectors/velo/lhcb.hpp"
#include "io/byte_reader.hpp"

namespace hitweave::lhcb {
namespace {

std::vector<std::uint8_t> read_whole(io::ByteReader& file, std::size_t limit) {
  std::vector<std::uint8_t> bytes;
  if (file.read(bytes, limit + 1) > limit) file.fail(limit, "the file is longer than any of its kind");
  return bytes;
}

/// Runs of digits are padded, so that text order is numeric order.
std::string sort_key(const io::Path& path) {
  constexpr std::size_t kDigits = 24;
  const std::string name = path.filename().string();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kDigits - std::min(digits, kDigits), '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key + name;
}

struct BlobLayout {
  std::size_t bytes, centres_at, steps_at, transforms_at, transform_floats;
  bool has_doubles;
};

/// The second is the first with a word that takes pairs of modules out of the tracking, but not of the clustering.
constexpr std::array<BlobLayout, 4> kBlobs{{{16376, 224, 3304, 6392, 12, false},
                                            {16380, 224, 3304, 6392, 12, false},
                                            {19456, 0, 3072, 6144, 16, false},
                                            {25620, 16, 6160, 12308, 16, true}}};

}  // namespace

bool has_bin_ending(const io::Path& path) { return lower_case(path.extension().string()) == ".bin"; }

void read_allen_event(const io::Path& path, RawEvent& event) {
  io::ByteReader file(path);
  const std::vector<std::uint8_t> bytes = read_whole(file, 128 << 20);
  const std::size_t size = bytes.size();
  const auto truncated = [&](std::size_t needed) {
    file.fail(size, fmt::format("the file is truncated, or no event of Allen's: it should go on to byte {}", needed));
  };
  if (size < 4 || size % 4 != 0) truncated(size / 4 * 4 + 4);
  std::vector<std::uint32_t>& words = event.words;
  words.resize(size / 4);
  std::memcpy(words.data(), bytes.data(), size);
  const std::size_t banks = words[0];
  if (words.size() < 1 + banks) truncated(4 * (1 + banks));
  if (words.size() > 1 + banks && 4 * (banks + 2) + words[1 + banks] == size) return;

  // The older layout lacks the last offset. Where that would stand it has a sensor's number, which is smaller.
  if (banks > 0 && words.size() > 1 + banks && words[1 + banks] > std::max<std::size_t>(words[banks], kSensors))
    truncated(4 * (banks + 2) + words[1 + banks]);
  if (banks > 0) {
    const std::size_t body = 4 * (1 + banks) + words[banks] + 8;
    if (body > size) truncated(body);
    if (body + std::size_t{4} * words[body / 4 - 1] > size) truncated(body + std::size_t{4} * words[body / 4 - 1]);
  }
  words.insert(words.begin() + 1 + static_cast<std::ptrdiff_t>(banks),
               static_cast<std::uint32_t>(size - 4 * (1 + banks)));
}

std::vector<io::Path> allen_events_in(const io::Path& folder) {
  std::vector<std::pair<std::string, io::Path>> found;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (has_bin_ending(entry.path()) && !is_hidden) found.emplace_back(sort_key(entry.path()), entry.path());
  }
  std::ranges::sort(found);
  std::vector<io::Path> paths;
  paths.reserve(found.size());
  for (auto& [key, path] : found) paths.push_back(std::move(path));
  return paths;
}

std::pair<Table, Table> read_allen_geometry(const io::Path& path) {
  io::ByteReader file(path);
  const std::vector<std::uint8_t> bytes = read_whole(file, kBlobs.back().bytes);
  const auto* blob = std::ranges::find(kBlobs, bytes.size(), &BlobLayout::bytes);
  if (blob == kBlobs.end())
    file.fail(bytes.size(), "the file ends here, but a VELO geometry has 16376, 16380, 19456 or 25620 bytes");

  Table sensors{path.string(), {{"sensor", Type::int32}}};
  for (const char* name : kTransformNames) sensors.columns.emplace_back(name, Type::float64);
  for (int sensor = 0; sensor < kSensors; ++sensor) {
    sensors.columns[0].push_back(sensor);
    for (std::size_t i = 1; i < sensors.columns.size(); ++i)
      sensors.columns[i].push_back<double>(
          io::number_at<float>(bytes, blob->transforms_at + 4 * (sensor * blob->transform_floats + i - 1)));
  }
  Table columns{path.string(), {{"col", Type::int32}, {"centre_mm", Type::float64}, {"step_mm", Type::float64}}};
  for (int column = 0; column < kColumns; ++column) {
    const auto entry = [&](std::size_t at) -> double {
      return blob->has_doubles ? io::number_at<double>(bytes, at + sizeof(double) * column)
                               : io::number_at<float>(bytes, at + sizeof(float) * column);
    };
    columns.columns[0].push_back(column);
    columns.columns[1].push_back(entry(blob->centres_at));
    columns.columns[2].push_back(entry(blob->steps_at));
  }
  return {sensors, columns};
}

}  // namespace hitweave::lhcb
