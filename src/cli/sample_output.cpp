#include "cli/sample_output.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/lhcb.hpp"
#include "core/text.hpp"
#include "io/output_name.hpp"

namespace hitweave::cli {
namespace {

/// A bank's length has 16 bits. This leaves a margin for the largest event.
bool fits_mdf(const Settings& settings) {
  constexpr double kMostWords = 15000;
  const double lit = 1 - std::pow(1 - settings.number("simulate.occupancy"), 8);
  const double per_sensor =
      lit * lhcb::kSuperColumns * lhcb::kSuperRows + 2.5 * settings.number("simulate.clusters") / lhcb::kSensors;
  return per_sensor * (settings.integer("simulate.bank_version") == 4 ? 2 : 1) < kMostWords;
}

std::string lhcb_format(const Arguments& arguments, const Settings& settings) {
  const std::string& asked = settings.text("simulate.format");
  if (asked != "auto" && asked != "mdf" && asked != "bin" && asked != "table")
    throw InputError(fmt::format("simulate.format must be auto, mdf, bin or table, not {}", shown(asked)));
  const io::Ending ending = io::ending_of(arguments.output);
  std::string named = ending == io::Ending::none ? "" : "table";
  if (ending == io::Ending::mdf) named = "mdf";
  if (ending == io::Ending::bin) named = "bin";
  if (!named.empty() && asked != "auto" && asked != named)
    throw InputError(fmt::format("simulate.format is {}, but the output's name ends in {}", asked,
                                 io::Path(arguments.output).extension().string()));
  if (named == "bin" && arguments.n_events != 1)
    throw InputError("a .bin file holds one event; name a folder, and set simulate.format=bin");
  if (!named.empty()) return named;
  if (asked != "auto") return asked;
  return fits_mdf(settings) ? "mdf" : "bin";
}

}  // namespace

SampleOutput::SampleOutput(const Arguments& arguments, const Detector& detector, const Settings& settings,
                           const Tables& shape) {
  io::Claim claim = claim_of("simulate", arguments, detector, settings);
  for (const Table& table : shape.tables) claim.tables.insert(table.name);
  const std::string format = detector.reads_lhcb_files ? lhcb_format(arguments, settings) : "table";
  if (format == "table") {
    tables_.emplace(arguments.output, io::OutputOptions{claim, arguments.gzip});
    return;
  }
  const std::string& codec = settings.text("simulate.compression");
  if (codec != "none" && codec != "zlib" && codec != "xz" && codec != "lz4")
    throw InputError(fmt::format("simulate.compression must be none, zlib, xz or lz4, not {}", shown(codec)));
  raw_.emplace(arguments.output, claim,
               io::RawOptions{format == "mdf", static_cast<int>(settings.integer("simulate.bank_version")), codec,
                              arguments.n_events});
}

void SampleOutput::append(const Tables& sample, std::int64_t first_event, std::int64_t events) {
  if (raw_) raw_->append(sample["hits"], first_event, events);
  if (!tables_) return;
  for (const Table& table : sample.tables) tables_->append(table);
}

void SampleOutput::commit(const io::RunRecord& record) {
  if (raw_) raw_->commit(record);
  if (tables_) tables_->commit(record);
}

}  // namespace hitweave::cli
