#include "io/mdf.hpp"

#include <fmt/format.h>

#include <array>

#include "core/lhcb.hpp"
#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/root_frame.hpp"

namespace hitweave::io {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr std::size_t kChecksumAt = 12;
constexpr std::size_t kCompressionAt = 16;
constexpr std::size_t kVersionAt = 17;
constexpr std::size_t kDataTypeAt = 18;
constexpr std::size_t kFixedHeaderBytes = 20;
constexpr std::size_t kMostRecordBytes = 256 << 20;
constexpr std::uint8_t kBanksDataType = 1;

constexpr std::uint16_t kBankMagic = 0xCBCB;
constexpr std::size_t kBankHeaderBytes = 8;
constexpr std::uint8_t kOdinType = 16;
constexpr std::uint8_t kVeloType = 63;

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
  const auto size = number_at<std::uint32_t>(header, 0);
  return size >= kFixedHeaderBytes && number_at<std::uint32_t>(header, 4) == size &&
         number_at<std::uint32_t>(header, 8) == size;
}

/// Later versions of the bank have the event's number elsewhere.
void read_odin(Bytes body, int version, RawEvent& event) {
  if (body.size() < 20) return;
  event.run = number_at<std::uint32_t>(body, 0);
  if (version > 6) return;
  event.number = static_cast<std::int64_t>(std::uint64_t{number_at<std::uint32_t>(body, 12)} << 32 |
                                           number_at<std::uint32_t>(body, 16));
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
  append(bytes, std::array{kBankMagic | length << 16, type | (head >> lhcb::kVersionShift) << 8 | head << 16});
  append(bytes, body);
}

}  // namespace

/// The header has been read.
Bytes MdfReader::read_banks() {
  const std::uint64_t start = file_.offset() - record_.size();
  if (record_.size() < kFixedHeaderBytes) file_.fail(start, "the file is truncated within a record's header");
  if (!sizes_agree(record_)) file_.fail(start, "no MDF record begins here; its size should stand three times");
  const std::size_t size = number_at<std::uint32_t>(record_, 0);
  if (size > kMostRecordBytes)
    file_.fail(start, fmt::format("the record has {} bytes; the limit is {}", size, kMostRecordBytes));
  file_.read(record_, size - kFixedHeaderBytes);
  if (record_.size() < size)
    file_.fail(start, fmt::format("the file is truncated: it ends at byte {}, within this record of {} bytes",
                                  file_.offset(), size));
  const auto checksum = number_at<std::uint32_t>(record_, kChecksumAt);
  if (checksum != 0 && checksum != checksum_of(record_)) file_.fail(start, "the record's checksum is wrong");

  const int version = record_[kVersionAt] >> 4;
  const std::size_t header = kFixedHeaderBytes + std::size_t{4} * (record_[kVersionAt] & 15);
  if (version < 1 || version > 3) file_.fail(start, fmt::format("header version {} is not read, only 1 to 3", version));
  if (record_[kDataTypeAt] != kBanksDataType)
    file_.fail(start, fmt::format("the record has data type {}; only 1, the banks of one event, is read",
                                  record_[kDataTypeAt]));
  if (header > size) file_.fail(start, "the record is shorter than its header");
  const Bytes payload = Bytes(record_).subspan(header);
  if ((record_[kCompressionAt] & 15) == 0) return payload;
  try {
    unpacked_.clear();
    unpack_frames(payload, unpacked_);
  } catch (const InputError& error) {
    file_.fail(start, error.what());
  }
  return unpacked_;
}

bool MdfReader::next(RawEvent& event) {
  record_.clear();
  if (file_.read(record_, kFixedHeaderBytes) == 0) return false;
  event.run = event.number = -1;
  bool is_lost = false;
  for (Bytes banks = read_banks(); !banks.empty();) {
    const bool has_header = banks.size() >= kBankHeaderBytes && number_at<std::uint16_t>(banks, 0) == kBankMagic;
    const std::size_t length = has_header ? number_at<std::uint16_t>(banks, 2) : 0;
    const bool is_sound = length >= kBankHeaderBytes && length <= banks.size();
    // After a broken header, the search for the next one goes word by word.
    if (!is_sound && !is_lost) builder_.add(lhcb::kBrokenBank, {});
    is_lost = !is_sound;
    if (is_sound) {
      const Bytes body = banks.subspan(kBankHeaderBytes, length - kBankHeaderBytes);
      const std::uint32_t version = banks[5];
      const std::uint32_t head = version << lhcb::kVersionShift | number_at<std::uint16_t>(banks, 6);
      if (banks[4] == kOdinType) read_odin(body, banks[5], event);
      if (banks[4] == kVeloType) builder_.add(length % 4 == 0 && version > 0 ? head : lhcb::kBrokenBank, body);
    }
    banks = banks.subspan(std::min(is_sound ? (length + 3) / 4 * 4 : 4, banks.size()));
  }
  builder_.finish(event.words);
  return true;
}

bool is_mdf(const Path& path) {
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".mdf") return true;
  if (ending == ".csv" || !std::filesystem::is_regular_file(path)) return false;
  std::vector<std::uint8_t> header;
  return ByteReader(path).read(header, kFixedHeaderBytes) == kFixedHeaderBytes && sizes_agree(header) &&
         header[kDataTypeAt] == kBanksDataType;
}

std::vector<std::uint8_t> mdf_record(const RawEvent& event, std::string_view codec) {
  constexpr std::uint32_t kOdinVersion = 6;
  const auto run = static_cast<std::uint32_t>(event.run);
  std::array<std::uint32_t, 10> odin{run, 0, 0, static_cast<std::uint32_t>(event.number >> 32),
                                     static_cast<std::uint32_t>(event.number)};
  std::vector<std::uint8_t> payload;
  append_bank(payload, kOdinType, kOdinVersion << lhcb::kVersionShift, odin);
  for (const auto bank : banks_of(event.words)) append_bank(payload, kVeloType, bank[0], bank.subspan(1));
  const bool is_packed = codec != "none";
  if (is_packed) payload = pack_frames(payload, codec);

  // Header version 3, with a trigger mask, the run, the orbit and the bunch.
  const auto size = static_cast<std::uint32_t>(48 + payload.size());
  const std::uint32_t kinds = (is_packed ? 0xF1 : 0) | 0x37 << 8 | kBanksDataType << 16;
  std::vector<std::uint8_t> record;
  append(record, std::array{size, size, size, 0U, kinds, ~0U, ~0U, ~0U, ~0U, run, 0U, 0U});
  record.insert(record.end(), payload.begin(), payload.end());
  const std::uint32_t checksum = checksum_of(record);
  std::memcpy(&record[kChecksumAt], &checksum, sizeof checksum);
  return record;
}

}  // namespace hitweave::io
