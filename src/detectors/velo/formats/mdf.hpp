#pragma once

// LHCb's MDF files: a record for each event, or for a few crossings in a row, which holds the banks of all detectors.

#include <deque>
#include <exception>
#include <string_view>

#include "detectors/velo/formats/mdf_banks.hpp"
#include "io/byte_reader.hpp"

namespace hitweave::lhcb {

class MdfReader {
 public:
  explicit MdfReader(io::ByteReader file) : file_(std::move(file)) {}

  /// False at the end. A record that is cut short or fails its checks is an `InputError` with its offset.
  /// A broken bank within a good record becomes one that the detector flags.
  bool next(RawEvent& event);

  /// Whether anything is left, be it sound or not.
  bool has_more() { return !ahead_.empty() || read_ahead(); }

  [[nodiscard]] const io::Path& path() const { return file_.path(); }
  [[nodiscard]] double share_read() const { return file_.share_read(); }

 private:
  struct Record {
    std::uint64_t start = 0;
    std::vector<std::uint8_t> bytes = {};
    RecordContents contents = {};
    std::size_t given = 0;          // of its crossings
    std::exception_ptr fault = {};  // waits until the record is asked for
  };

  bool read_ahead();
  void require_velo();
  void read_rest(Record& record);
  void decode(Record& record) const;

  io::ByteReader file_;
  std::deque<Record> ahead_;
};

/// By its name, or by the size that a record begins with three times.
bool is_mdf(io::ByteReader& file);

/// A record with the event's banks and ODIN's. `codec` is none, zlib, xz or lz4.
std::vector<std::uint8_t> mdf_record(const RawEvent& event, std::string_view codec);

}  // namespace hitweave::lhcb
