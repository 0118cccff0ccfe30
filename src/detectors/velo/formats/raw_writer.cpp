#include "detectors/velo/formats/raw_writer.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <map>

#include "detectors/velo/flood_fill.hpp"
#include "detectors/velo/formats/allen_files.hpp"
#include "detectors/velo/formats/mdf.hpp"
#include "detectors/velo/formats/raw_reader.hpp"
#include "detectors/velo/lhcb.hpp"
#include "hitweave/error.hpp"
#include "io/csv_writer.hpp"
#include "io/output_name.hpp"
#include "io/run_record.hpp"

namespace hitweave::lhcb {
namespace {

/// The hitmap of each lit super-pixel, by its column and row.
using SuperPixels = std::map<int, std::uint32_t>;

bool is_isolated(const SuperPixels& lit, int place) {
  for (int around = 0; around < 9; ++around) {
    const int row = place % kSuperRows + around % 3 - 1;
    const int other = place + (around / 3 - 1) * kSuperRows + around % 3 - 1;
    if (other != place && row >= 0 && row < kSuperRows && lit.contains(other)) return false;
  }
  return true;
}

/// `add_words(sensor, is_second, words)` gives a sensor's part of its bank.
template <class AddWords>
std::vector<std::uint32_t> encode_banks(int bank_version, std::uint32_t kind, AddWords add_words) {
  const int per_bank = bank_version == 4 ? 2 : 1;
  RawEventBuilder builder;
  std::vector<std::uint32_t> words;
  for (int source = 0; source < kSensors / per_bank; ++source) {
    words.assign(per_bank == 1 ? 1 : 0, 0);
    for (int second = 0; second < per_bank; ++second) add_words(source * per_bank + second, second, words);
    if (per_bank == 1) words[0] = static_cast<std::uint32_t>(words.size() - 1);
    builder.add(kind | bank_version << kVersionShift | source,
                {reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size()});
  }
  builder.finish(words);
  return words;
}

}  // namespace

std::vector<std::uint32_t> encode_pixels(const Table& pixels, std::size_t first, std::size_t last, int bank_version) {
  const auto sensors = pixels["sensor"].values<int>();
  const auto columns = pixels["col"].values<int>();
  const auto rows = pixels["row"].values<int>();
  return encode_banks(bank_version, 0, [&](int sensor, int second, std::vector<std::uint32_t>& words) {
    SuperPixels lit;
    for (; first < last && sensors[first] == sensor; ++first)
      lit[columns[first] / 2 * kSuperRows + rows[first] / 4] |= 1U << (columns[first] % 2 * 4 + rows[first] % 4);
    for (const auto& [place, hitmap] : lit)
      words.push_back((is_isolated(lit, place) ? kIsolatedFlag : 0) | second << kSensorShift | place << kRowShift |
                      hitmap);
  });
}

std::vector<std::uint32_t> encode_retina(const Table& pixels, std::size_t first, std::size_t last, int bank_version) {
  std::vector<velo::Pixel> lit;
  for (; first < last; ++first) {
    const auto value = [&](const char* name) { return pixels[name].values<int>()[first]; };
    lit.push_back({value("sensor"), value("col"), value("row")});
  }
  const std::vector<velo::PlainCluster> clusters = velo::flood_fill(std::move(lit));
  const int fraction_bits = bank_version == 2 ? 3 : 2;
  const int row_bits = 8 + fraction_bits;
  auto next = clusters.begin();
  return encode_banks(bank_version, kRetinaBank, [&](int sensor, int second, std::vector<std::uint32_t>& words) {
    for (; next != clusters.end() && next->sensor == sensor; ++next) {
      const auto mean_of = [&](std::int64_t sum) {
        return static_cast<std::uint32_t>((sum << fraction_bits) / next->size);
      };
      words.push_back(second << 22 | mean_of(next->column_sum) << row_bits | mean_of(next->row_sum));
    }
  });
}

RawOutput::RawOutput(const io::Path& path, const io::Claim& claim, RawOptions options)
    : path_(path), is_folder_(io::ending_of(path) == io::Ending::none), options_(std::move(options)) {
  // Readers would take these in preference to the new files.
  std::set<std::string> names{"hits.csv", io::kSampleMdfName};
  for (const std::string& table : claim.tables) names.insert(table + ".csv");
  for (std::int64_t event = 0; event < options_.events && !options_.as_mdf; ++event)
    names.insert(fmt::format("{}.bin", event));
  staging_ =
      is_folder_ ? std::make_unique<io::Staging>(path, names, claim) : std::make_unique<io::Staging>(path, claim);
  if (options_.as_mdf) write(file_for(io::kSampleMdfName), {});
  if (is_folder_) truth_ = io::make_csv_folder_format(staging_->path(), path.string(), false);
}

void RawOutput::write(const io::Path& file, std::span<const std::byte> bytes) const {
  std::ofstream out(file, std::ios::binary | std::ios::app);
  out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  out.close();
  if (!out) throw Error(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

void RawOutput::append(const Tables& sample, std::int64_t first, std::int64_t count) {
  for (const Table& table : sample.tables) {
    if (!truth_ || table.name == "hits") continue;
    written_.count(table);
    truth_->append(table);
  }
  const Table& pixels = sample["hits"];
  const auto encode = options_.is_retina ? encode_retina : encode_pixels;
  const auto events = pixels["event"].values<std::int64_t>();
  std::size_t row = 0;
  for (std::int64_t event = first; event < first + count; ++event) {
    const std::size_t first_row = row;
    while (row < events.size() && events[row] == event) ++row;
    const RawEvent raw{encode(pixels, first_row, row, options_.as_mdf ? options_.bank_version : 0), 1, event};
    if (options_.as_mdf) {
      const std::vector<std::uint8_t> record = mdf_record(raw, options_.codec);
      write(file_for(io::kSampleMdfName), std::as_bytes(std::span(record)));
    } else {
      write(file_for(fmt::format("{}.bin", event)), std::as_bytes(std::span(raw.words)));
    }
  }
}

void RawOutput::commit(io::RunRecord record) {
  record.written_by = staging_->claim().writer;
  if (is_folder_) {
    record.tables = written_.tables;
    record.rows = written_.rows;
    truth_->finish(record.to_toml());
  } else {
    io::mark_written(staging_->path(), record.written_by);
  }
  staging_->commit();
}

}  // namespace hitweave::lhcb
