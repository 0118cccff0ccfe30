#include "detectors/tpc/alice_dumps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/stop.hpp"
#include "detectors/tpc/model.hpp"
#include "io/byte_reader.hpp"

namespace hitweave::tpc {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRecordBytes = 24;
constexpr std::int32_t kO2Magic = 0x31764143;  // "CAv1"

using NumberedFile = std::pair<std::int64_t, io::Path>;

/// The N of event.N.dump.
std::optional<std::int64_t> number_in(const io::Path& path) {
  const std::string stem = path.stem().string();
  const std::string_view prefix = "event.";
  if (path.extension() != ".dump" || !stem.starts_with(prefix)) return std::nullopt;
  std::int64_t number = 0;
  const char* last = stem.data() + stem.size();
  const auto [end, error] = std::from_chars(stem.data() + prefix.size(), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

std::string name_of_block(std::int32_t type) {
  if (type == 10) return "O2's native clusters in pads and time bins (block type 10)";
  if (type == 14) return "O2's zero-suppressed raw pages (block type 14)";
  return fmt::format("a block of type {}", type);
}

class DumpReader : public io::EventSource {
 public:
  DumpReader(std::vector<NumberedFile> files, io::EventRange range, std::size_t max_event_rows)
      : files_(std::move(files)), range_(range), max_event_rows_(max_event_rows) {}

  bool read(io::EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override {
    static const std::vector<Column> shape{{"sector", Type::int32},
                                           {"row", Type::int32},
                                           {"x_cm", Type::float32},
                                           {"y_cm", Type::float32},
                                           {"z_cm", Type::float32}};
    batch.reset(shape, memory);
    const std::uint64_t last = std::min<std::uint64_t>(range_.last, files_.size());
    for (; batch.events() < max_events && batch.hits.rows() < max_hits && passed_ < last; ++passed_) {
      if (passed_ < range_.first) continue;
      read_event(files_[passed_].second, batch.hits);
      batch.numbers.push_back(files_[passed_].first);
      batch.offsets.push_back(static_cast<std::uint32_t>(batch.hits.rows()));
    }
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return passed_; }
  [[nodiscard]] double share_read() const override {
    return static_cast<double>(passed_) / static_cast<double>(files_.size());
  }
  [[nodiscard]] std::string form() const override { return "a table of events"; }
  bool has_more() override { return passed_ < files_.size(); }
  [[nodiscard]] std::vector<io::Path> files() const override {
    std::vector<io::Path> paths(files_.size());
    std::ranges::transform(files_, paths.begin(), &NumberedFile::second);
    return paths;
  }

 private:
  /// What follows the last sector is truth, and is not read.
  void read_event(const io::Path& path, Table& hits) {
    stop_if_asked();
    io::ByteReader file(path);
    std::vector<std::uint8_t> bytes;
    const auto next = [&](std::size_t count, std::string_view what) {
      bytes.clear();
      if (file.read(bytes, count) < count) file.fail(file.offset(), fmt::format("the file ends within {}", what));
    };
    const auto next_word = [&](std::string_view what) {
      next(4, what);
      return io::number_at<std::int32_t>(bytes, 0);
    };
    const std::size_t before = hits.rows();
    for (int sector = 0; sector < kSectors; ++sector) {
      const std::string what = fmt::format("sector {}", sector);
      std::int32_t count = next_word(what);
      if (sector == 0 && count == kO2Magic) {
        const std::int32_t geometry = next_word("its header");
        if (geometry != 1 && geometry != 2) file.fail(4, fmt::format("the geometry is {}, not 1 or 2", geometry));
        if (const std::int32_t block = next_word("its header"); block != 0)
          file.fail(8, fmt::format("the dump holds {}; only clusters with x, y and z, of block type 0, are read",
                                   name_of_block(block)));
        count = next_word(what);
      }
      const std::size_t first = hits.rows();
      if (count < 0 || first - before + count > max_event_rows_) {
        file.fail(file.offset() - 4,
                  fmt::format("{} claims {} clusters; an event may have {}", what, count, max_event_rows_));
      }
      next(count * kRecordBytes, what);
      hits.resize(first + count);
      std::ranges::fill(hits.columns[0].values<std::int32_t>().subspan(first), sector);
      const auto copy = [&]<class Stored, class T>(std::size_t offset, std::span<T> values, Stored /*type*/) {
        for (int i = 0; i < count; ++i) values[first + i] = io::number_at<Stored>(bytes, i * kRecordBytes + offset);
      };
      copy(4, hits.columns[1].values<std::int32_t>(), std::int16_t{});
      for (std::size_t axis = 0; axis < 3; ++axis) copy(8 + 4 * axis, hits.columns[2 + axis].values<float>(), 0.0F);
    }
  }

  std::vector<NumberedFile> files_;
  io::EventRange range_;
  std::size_t max_event_rows_;
  std::uint64_t passed_ = 0;
};

std::unique_ptr<io::EventSource> open_alice_dumps(const Detector& /*detector*/, const io::Path& path,
                                                  const io::Reading& reading) {
  std::vector<NumberedFile> files;
  if (!fs::is_directory(path)) {
    if (path.extension() == ".dump") files.emplace_back(number_in(path).value_or(0), path);
  } else if (!io::has_table(path, "hits")) {
    for (const auto& entry : fs::directory_iterator(path)) {
      if (const auto number = number_in(entry.path())) files.emplace_back(*number, entry.path());
    }
  }
  if (files.empty()) return nullptr;
  std::ranges::sort(files);
  const auto twice = std::ranges::adjacent_find(files, {}, &NumberedFile::first);
  if (twice != files.end()) throw InputError(fmt::format("{} has event {} twice", path.string(), twice->first));
  return std::make_unique<DumpReader>(std::move(files), reading.range, reading.max_event_rows);
}

}  // namespace

OwnFormats alice_formats() { return {open_alice_dumps}; }

}  // namespace hitweave::tpc
