#include "detectors/velo/formats/formats.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "detectors/detector.hpp"
#include "detectors/table_sample.hpp"
#include "detectors/velo/formats/allen_files.hpp"
#include "detectors/velo/formats/raw_reader.hpp"
#include "detectors/velo/formats/raw_writer.hpp"
#include "detectors/velo/lhcb.hpp"
#include "io/csv_reader.hpp"
#include "io/output_name.hpp"

namespace hitweave::lhcb {
namespace {

/// A bank's length has 16 bits. This leaves a margin for the largest event.
bool fits_mdf(const Settings& settings) {
  constexpr double kMostWords = 15000;
  const double lit = 1 - std::pow(1 - settings.number("simulate.occupancy"), 8);
  const double per_sensor = lit * kSuperColumns * kSuperRows + 2.5 * settings.number("simulate.clusters") / kSensors;
  return per_sensor * (settings.integer("simulate.bank_version") == 4 ? 2 : 1) < kMostWords;
}

std::string sample_format(const io::Path& path, const Settings& settings, std::int64_t events) {
  const std::string& asked = settings.text("simulate.format");
  if (asked != "auto" && asked != "mdf" && asked != "bin" && asked != "table" && asked != "hits")
    throw InputError(fmt::format("simulate.format must be auto, mdf, bin, table or hits, not {}", shown(asked)));
  const io::Ending ending = io::ending_of(path);
  std::string named = ending == io::Ending::none ? "" : (asked == "hits" ? "hits" : "table");
  if (ending == io::Ending::mdf) named = "mdf";
  if (ending == io::Ending::bin) named = "bin";
  if (!named.empty() && asked != "auto" && asked != named)
    throw InputError(
        fmt::format("simulate.format is {}, but the output's name ends in {}", asked, path.extension().string()));
  if (named == "bin" && events != 1)
    throw InputError("a .bin file holds one event; name a folder, and set simulate.format=bin");
  if (!named.empty()) return named;
  if (asked != "auto") return asked;
  return fits_mdf(settings) ? "mdf" : "bin";
}

std::unique_ptr<SampleWriter> write_sample(const io::Path& path, const io::Claim& claim, const Settings& settings,
                                           std::int64_t events) {
  const std::string format = sample_format(path, settings, events);
  const bool is_retina = settings.flag("simulate.retina");
  if (is_retina && format != "mdf") throw InputError("only MDF holds Retina clusters; set simulate.format=mdf");
  if (const io::Ending ending = io::ending_of(path); ending == io::Ending::csv || ending == io::Ending::text) {
    // A CSV file has room for the hits alone.
    io::Claim of_hits = claim;
    of_hits.tables = {"hits"};
    return std::make_unique<TableSample>(path, io::OutputOptions{of_hits});
  }
  if (format == "table" || format == "hits") return nullptr;
  const std::string& codec = settings.text("simulate.compression");
  if (codec != "none" && codec != "zlib" && codec != "xz" && codec != "lz4")
    throw InputError(fmt::format("simulate.compression must be none, zlib, xz or lz4, not {}", shown(codec)));
  return std::make_unique<RawOutput>(
      path, claim,
      RawOptions{format == "mdf", static_cast<int>(settings.integer("simulate.bank_version")), codec, events,
                 is_retina});
}

std::unique_ptr<io::EventSource> open_hits(const Detector& detector, const io::Path& path, const io::Reading& reading) {
  if (!std::filesystem::is_other(path) || has_bin_ending(path)) return open_raw_events(path, reading.range);
  // What has been looked at in a pipe cannot be read from it again.
  io::ByteReader pipe(path);
  if (auto raw = open_mdf_events(pipe, reading.range)) return raw;
  return std::make_unique<io::EventReader>(io::open_csv(std::move(pipe), io::forms_of(detector.event_forms(), {}), {}),
                                           path, reading);
}

/// Raw events become a table `hits` with a row for each word.
std::optional<Tables> read_truth(const Detector& detector, const io::Path& path, const io::Path& /*known_hits*/) {
  const auto source = open_raw_events(path, {});
  if (!source) return std::nullopt;
  Table hits{"hits", {{"event", Type::int64}, {kRawColumn, Type::uint32}}};
  for (io::EventBatch batch; source->read(batch, 1, 1, nullptr);) {
    for (std::size_t word = 0; word < batch.hits.rows(); ++word) hits.columns[0].append(batch.numbers, 0, 1);
    hits.columns[1].append(batch.hits.columns[0], 0, batch.hits.rows());
  }
  Tables sample{{hits}};
  for (const auto& [name, schema] : detector.truth) {
    if (name != "hits" && std::filesystem::is_directory(path) && io::has_table(path, name))
      sample.tables.push_back(io::read_table(path, name, schema));
  }
  return sample;
}

void read_conditions(Conditions& conditions) {
  const std::string& path = conditions.settings.text("geometry");
  if (conditions.tables.contains("geometry") || !has_bin_ending(path)) return;
  auto [sensors, columns] = read_allen_geometry(path);
  conditions.tables.emplace("geometry", std::move(sensors));
  if (conditions.settings.text("columns").empty()) conditions.tables.emplace("columns", std::move(columns));
}

}  // namespace

OwnFormats formats() { return {open_hits, read_truth, write_sample, read_conditions, {{"geometry", "columns"}}}; }

}  // namespace hitweave::lhcb
