#pragma once

#include <string>

#include "detectors/own_formats.hpp"
#include "detectors/velo/formats/raw_event.hpp"
#include "io/writer.hpp"

namespace hitweave::lhcb {

struct RawOptions {
  bool as_mdf = true;  ///< or else as a .bin file for each event, which has only version 2
  int bank_version = 2;
  std::string codec = "zlib";
  std::int64_t events = 0;  ///< that will come
  bool is_retina = false;
};

/// The banks for some rows of a table of pixels, which must exist and be in the order of their sensors.
std::vector<std::uint32_t> encode_pixels(const Table& pixels, std::size_t first, std::size_t last, int bank_version);

/// The same as Retina banks, of the exact clusters.
std::vector<std::uint32_t> encode_retina(const Table& pixels, std::size_t first, std::size_t last, int bank_version);

/// Writes a sample of pixels as LHCb's files, whole or not at all: one file if `path` ends in .mdf or .bin, or a
/// folder, which gets the truth too.
class RawOutput : public SampleWriter {
 public:
  RawOutput(const io::Path& path, const io::Claim& claim, RawOptions options);

  /// The events from `first` on; those without rows are empty.
  void append(const Tables& sample, std::int64_t first, std::int64_t count) override;
  void commit(io::RunRecord record) override;

 private:
  [[nodiscard]] io::Path file_for(const std::string& name) const {
    return is_folder_ ? staging_->path() / name : staging_->path();
  }
  void write(const io::Path& file, std::span<const std::byte> bytes) const;

  io::Path path_;
  bool is_folder_;
  std::unique_ptr<io::Staging> staging_;
  std::unique_ptr<io::Format> truth_;
  io::RunRecord written_;
  RawOptions options_;
};

}  // namespace hitweave::lhcb
