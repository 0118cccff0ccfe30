#include "detectors/velo/formats/mdf_banks.hpp"

#include <algorithm>
#include <optional>

#include "detectors/velo/lhcb.hpp"
#include "hitweave/error.hpp"
#include "io/byte_reader.hpp"

namespace hitweave::lhcb {
namespace {

constexpr int kRun3VeloType = 8;  // before Run 3, the strips of the old VELO
constexpr int kDaqType = 15;
constexpr int kCrossingsType = 48;  // TAEHeader, of a time-alignment event

struct Bank {
  int type, version, source;
  std::span<const std::uint8_t> body;
  std::size_t padded_length;

  /// From Run 3 on, the top five bits of a source name its detector.
  [[nodiscard]] bool is_from_velo() const { return source >> 11 == 2 || source >> 11 == 3; }
  [[nodiscard]] bool has_super_pixels() const { return type == kVeloType || (type == kRun3VeloType && is_from_velo()); }
  [[nodiscard]] bool has_retina_clusters() const { return type == kRetinaType || type == 97; }
  [[nodiscard]] bool marks_lost_fragment() const { return (type >= 89 && type <= 96) || type == 100 || type == 101; }
};

std::optional<Bank> bank_at(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kBankHeaderBytes || io::number_at<std::uint16_t>(bytes, 0) != kBankMagic) return std::nullopt;
  const std::size_t length = io::number_at<std::uint16_t>(bytes, 2);
  if (length < kBankHeaderBytes || length > bytes.size()) return std::nullopt;
  return Bank{bytes[4], bytes[5], io::number_at<std::uint16_t>(bytes, 6),
              bytes.subspan(kBankHeaderBytes, length - kBankHeaderBytes), std::min((length + 3) / 4 * 4, bytes.size())};
}

void read_odin(const Bank& odin, RawEvent& event) {
  const auto word = [&](std::size_t index) -> std::uint64_t {
    return io::number_at<std::uint32_t>(odin.body, 4 * index);
  };
  if (odin.body.size() < 20) return;
  event.run = static_cast<std::int64_t>(word(0));
  if (odin.version <= 6) event.number = static_cast<std::int64_t>(word(3) << 32 | word(4));
  if (odin.version == 7 && odin.body.size() >= 40) event.number = static_cast<std::int64_t>(word(9) << 32 | word(8));
}

std::uint32_t head_of(const Bank& bank) {
  constexpr int kNumberInVelo = 0x1FF;
  if (bank.body.size() % 4 != 0 || bank.version == 0) return kBrokenBank;
  return (bank.has_retina_clusters() ? kRetinaBank : 0) | bank.version << kVersionShift |
         (bank.is_from_velo() ? bank.source & kNumberInVelo : bank.source);
}

bool has_source(const std::vector<Bank>& banks, int source) {
  return std::ranges::count(banks, source, &Bank::source) > 0;
}

/// Simulations write both forms, and some runs write super-pixels for only a few sources beside the clusters.
/// Super-pixels tell more, so they are taken if they cover as much. A source that has only the other form counts as
/// lost.
void add_either(const std::vector<Bank>& pixels, const std::vector<Bank>& retina, RawEventBuilder& builder) {
  const bool takes_pixels = pixels.size() >= kSensors / 2 || std::ranges::all_of(retina, [&](const Bank& own) {
                              return has_source(pixels, own.source);
                            });
  for (const Bank& bank : takes_pixels ? pixels : retina) builder.add(head_of(bank), bank.body);
  for (const Bank& bank : pixels) {
    if (!takes_pixels && !has_source(retina, bank.source)) builder.add(kBrokenBank, {});
  }
}

void add_crossing(std::span<const std::uint8_t> bytes, RecordContents& contents) {
  RawEvent& event = contents.crossings.emplace_back();
  RawEventBuilder builder;
  std::vector<Bank> retina;
  std::vector<Bank> pixels;
  for (bool is_lost = false; !bytes.empty();) {
    const std::optional<Bank> bank = bank_at(bytes);
    // After a broken header, the search for the next one goes word by word.
    bytes = bytes.subspan(bank ? bank->padded_length : std::min<std::size_t>(4, bytes.size()));
    if (!bank && !is_lost) builder.add(kBrokenBank, {});
    is_lost = !bank;
    if (!bank) continue;
    if (bank->type == kOdinType) read_odin(*bank, event);
    if (bank->has_retina_clusters()) {
      retina.push_back(*bank);
    } else if (bank->has_super_pixels()) {
      pixels.push_back(*bank);
    } else if (bank->marks_lost_fragment() && bank->is_from_velo()) {
      builder.add(kBrokenBank, {});
    } else if (!contents.has_velo && pixels.empty() && retina.empty()) {
      contents.other_types.insert(bank->type);
    }
  }
  add_either(pixels, retina, builder);
  builder.finish(event.words);
  contents.has_velo = contents.has_velo || event.words.front() > 0;
}

}  // namespace

RecordContents read_banks(std::span<const std::uint8_t> banks) {
  RecordContents contents;
  std::span<const std::uint8_t> rest = banks;
  std::optional<Bank> first = bank_at(rest);
  if (first && first->type == kDaqType) first = bank_at(rest = rest.subspan(first->padded_length));
  if (!first || first->type != kCrossingsType) {
    add_crossing(banks, contents);
    return contents;
  }
  // Each entry has a crossing's number, and its offset and size in bytes from the end of this bank.
  constexpr std::size_t kEntryBytes = 12;
  rest = rest.subspan(first->padded_length);
  std::size_t end = 0;
  for (std::size_t at = 0; at + kEntryBytes <= first->body.size(); at += kEntryBytes) {
    const std::size_t offset = io::number_at<std::uint32_t>(first->body, at + 4);
    const std::size_t size = io::number_at<std::uint32_t>(first->body, at + 8);
    end += size;
    if (std::max(offset + size, end) > rest.size())
      throw InputError("the record's table of crossings points beyond its end");
    add_crossing(rest.subspan(offset, size), contents);
  }
  if (contents.crossings.empty()) throw InputError("the record's table of crossings is empty");
  return contents;
}

}  // namespace hitweave::lhcb
