#include "detectors/velo/formats/mdf.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <array>

#include "core/text.hpp"
#include "detectors/velo/formats/mdf_banks.hpp"
#include "detectors/velo/formats/root_frame.hpp"
#include "detectors/velo/lhcb.hpp"
#include "hitweave/error.hpp"

namespace hitweave::lhcb {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::size_t kChecksumAt = 12;
constexpr std::size_t kCompressionAt = 16;
constexpr std::size_t kVersionAt = 17;
constexpr std::size_t kDataTypeAt = 18;
constexpr std::size_t kFixedHeaderBytes = 20;
constexpr std::size_t kMostRecordBytes = 256 << 20;
constexpr std::uint8_t kBanksDataType = 1;

/// Jenkins' one-at-a-time hash, over signed bytes.
std::uint32_t checksum_of(Bytes record) {
  std::uint32_t hash = 0;
  for (const std::uint8_t byte : record.subspan(kCompressionAt)) {
    hash = (hash + static_cast<std::uint32_t>(static_cast<std::int8_t>(byte))) * 1025;
    hash ^= hash >> 6;
  }
  hash *= 9;
  return (hash ^ hash >> 11) * 32769;
}

bool sizes_agree(Bytes header) {
  const auto size = io::number_at<std::uint32_t>(header, 0);
  return size >= kFixedHeaderBytes && io::number_at<std::uint32_t>(header, 4) == size &&
         io::number_at<std::uint32_t>(header, 8) == size;
}

void append(std::vector<std::uint8_t>& bytes, std::span<const std::uint32_t> words) {
  const std::size_t held = bytes.size();
  bytes.resize(held + words.size_bytes());
  if (!words.empty()) std::memcpy(&bytes[held], words.data(), words.size_bytes());
}

void append_bank(std::vector<std::uint8_t>& bytes, std::uint32_t type, std::uint32_t head,
                 std::span<const std::uint32_t> body) {
  const auto length = static_cast<std::uint32_t>(kBankHeaderBytes + body.size_bytes());
  if (length > 0xFFFF)
    throw InputError(fmt::format("a bank of {} bytes is too long for MDF; set simulate.format=bin", length));
  append(bytes, std::array{kBankMagic | length << 16, type | (head >> kVersionShift) << 8 | head << 16});
  append(bytes, body);
}

std::size_t header_size(Bytes record) { return kFixedHeaderBytes + std::size_t{4} * (record[kVersionAt] & 15); }
bool is_packed(Bytes record) { return (record[kCompressionAt] & 15) != 0; }
Bytes payload_of(Bytes record) { return record.subspan(std::min(header_size(record), record.size())); }

}  // namespace

/// The header has been read.
void MdfReader::read_rest(Record& record) {
  std::vector<std::uint8_t>& bytes = record.bytes;
  if (bytes.size() < kFixedHeaderBytes) file_.fail(record.start, "the file is truncated within a record's header");
  if (!sizes_agree(bytes)) file_.fail(record.start, "no MDF record begins here; its size should stand three times");
  const std::size_t size = io::number_at<std::uint32_t>(bytes, 0);
  if (size > kMostRecordBytes)
    file_.fail(record.start, fmt::format("the record has {} bytes; the limit is {}", size, kMostRecordBytes));
  file_.read(bytes, size - kFixedHeaderBytes);
  if (bytes.size() < size)
    file_.fail(record.start, fmt::format("the file is truncated: it ends at byte {}, within this record of {} bytes",
                                         file_.offset(), size));
}

void MdfReader::decode(Record& record) const {
  const Bytes bytes = record.bytes;
  const auto checksum = io::number_at<std::uint32_t>(bytes, kChecksumAt);
  if (checksum != 0 && checksum != checksum_of(bytes)) file_.fail(record.start, "the record's checksum is wrong");
  const int version = bytes[kVersionAt] >> 4;
  if (version < 1 || version > 3)
    file_.fail(record.start, fmt::format("header version {} is not read, only 1 to 3", version));
  if (bytes[kDataTypeAt] != kBanksDataType)
    file_.fail(record.start,
               fmt::format("the record has data type {}; only 1, the banks of one event, is read", bytes[kDataTypeAt]));
  if (header_size(bytes) > bytes.size()) file_.fail(record.start, "the record is shorter than its header");
  std::vector<std::uint8_t> unpacked;
  try {
    if (is_packed(bytes)) unpack_frames(payload_of(bytes), unpacked);
    record.contents = read_banks(is_packed(bytes) ? Bytes(unpacked) : payload_of(bytes));
  } catch (const InputError& error) {
    file_.fail(record.start, error.what());
  }
  record.bytes = std::vector<std::uint8_t>();
}

/// Unpacking a record takes 30 times as long as clustering it, so all threads share in that.
bool MdfReader::read_ahead() {
  constexpr std::size_t kMostRecords = 256;
  constexpr std::size_t kMostBytes = 32 << 20;
  const auto keeping_fault = [](Record& record, auto step) {
    try {
      if (!record.fault) step();
    } catch (const InputError&) {
      record.fault = std::current_exception();
    }
  };
  const std::ptrdiff_t known = std::ssize(ahead_);
  for (std::size_t held = 0; held < kMostBytes && ahead_.size() < known + kMostRecords;) {
    Record record{file_.offset()};
    if (file_.read(record.bytes, kFixedHeaderBytes) == 0) break;
    keeping_fault(record, [&] { read_rest(record); });
    const Record& own = ahead_.emplace_back(std::move(record));
    if (own.fault) break;
    held += own.bytes.size() + (is_packed(own.bytes) ? unpacked_size(payload_of(own.bytes)) : 0);
  }
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for_each(ahead_.begin() + known, ahead_.end(),
                           [&](Record& record) { keeping_fault(record, [&] { decode(record); }); });
  });
  return std::ssize(ahead_) > known;
}

/// A trigger may have dropped the VELO from some events, but not from all.
void MdfReader::require_velo() {
  constexpr std::size_t kTellingRecords = 1000;
  std::set<int> types;
  for (std::size_t i = 0; i < kTellingRecords && (i < ahead_.size() || read_ahead()); ++i) {
    if (ahead_[i].fault || ahead_[i].contents.has_velo) return;
    types.merge(ahead_[i].contents.other_types);
  }
  if (ahead_.empty()) return;
  throw InputError(
      fmt::format("{} has no banks of the VELO's super-pixels (type 63) or clusters (type 73); its bank types are {}",
                  path().string(), listed(types, [](int type) { return std::to_string(type); })));
}

bool MdfReader::next(RawEvent& event) {
  if (file_.offset() == 0) require_velo();
  if (!has_more()) return false;
  Record& record = ahead_.front();
  if (record.fault) std::rethrow_exception(record.fault);
  event = std::move(record.contents.crossings.at(record.given++));
  if (record.given == record.contents.crossings.size()) ahead_.pop_front();
  return true;
}

bool is_mdf(io::ByteReader& file) {
  const std::string ending = lower_case(file.path().extension().string());
  if (ending == ".mdf" || ending == ".csv") return ending == ".mdf";
  const std::span<const std::uint8_t> header = file.peek(kFixedHeaderBytes);
  return header.size() == kFixedHeaderBytes && sizes_agree(header) && header[kDataTypeAt] == kBanksDataType;
}

std::vector<std::uint8_t> mdf_record(const RawEvent& event, std::string_view codec) {
  constexpr std::uint32_t kOdinVersion = 6;
  const auto run = static_cast<std::uint32_t>(event.run);
  std::array<std::uint32_t, 10> odin{run, 0, 0, static_cast<std::uint32_t>(event.number >> 32),
                                     static_cast<std::uint32_t>(event.number)};
  std::vector<std::uint8_t> payload;
  append_bank(payload, kOdinType, kOdinVersion << kVersionShift, odin);
  for (const auto bank : banks_of(event.words))
    append_bank(payload, (bank[0] & kRetinaBank) != 0 ? kRetinaType : kVeloType, bank[0] & ~kRetinaBank,
                bank.subspan(1));
  const bool packs = codec != "none";
  if (packs) payload = pack_frames(payload, codec);

  // Header version 3, with a trigger mask, the run, the orbit and the bunch.
  const auto size = static_cast<std::uint32_t>(48 + payload.size());
  const std::uint32_t kinds = (packs ? 0xF1 : 0) | 0x37 << 8 | kBanksDataType << 16;
  std::vector<std::uint8_t> record;
  append(record, std::array{size, size, size, 0U, kinds, ~0U, ~0U, ~0U, ~0U, run, 0U, 0U});
  std::ranges::copy(payload, std::back_inserter(record));
  const std::uint32_t checksum = checksum_of(record);
  std::memcpy(&record[kChecksumAt], &checksum, sizeof checksum);
  return record;
}

}  // namespace hitweave::lhcb
