#include "detectors/velo/formats/raw_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/stop.hpp"
#include "detectors/velo/formats/allen_files.hpp"
#include "detectors/velo/formats/mdf.hpp"
#include "detectors/velo/lhcb.hpp"
#include "io/claim.hpp"

namespace hitweave::lhcb {
namespace {

constexpr std::size_t kMostWords = 1 << 25;

class RawReader : public io::EventSource {
 public:
  RawReader(io::ByteReader mdf, io::EventRange range) : mdf_(std::move(mdf)), range_(range) {}
  RawReader(std::vector<io::Path> files, io::EventRange range) : files_(std::move(files)), range_(range) {}

  bool read(io::EventBatch& batch, std::size_t max_events, std::size_t max_hits, const Memory& memory) override {
    batch.reset(std::array{Column(kRawColumn, Type::uint32)}, memory);
    if (mdf_) batch.labels.columns = {{"run_number", Type::int64}, {"event_number", Type::int64}};
    Column& words = batch.hits.columns.front();
    for (; batch.events() < max_events && words.size() < max_hits && passed_ < range_.last && next(); ++passed_) {
      if (passed_ < range_.first) continue;
      if (event_.words.size() > kMostWords) {
        throw InputError(fmt::format("{}: event {} has {} words; the limit is {}",
                                     (mdf_ ? mdf_->path() : files_[passed_]).string(), passed_, event_.words.size(),
                                     kMostWords));
      }
      words.resize(words.size() + event_.words.size());
      std::ranges::copy(event_.words, words.values<std::uint32_t>().last(event_.words.size()).begin());
      batch.offsets.push_back(static_cast<std::uint32_t>(words.size()));
      batch.numbers.push_back(static_cast<std::int64_t>(passed_));
      if (!mdf_) continue;
      batch.labels.columns[0].push_back(event_.run);
      batch.labels.columns[1].push_back(event_.number);
    }
    return batch.events() > 0;
  }

  [[nodiscard]] std::uint64_t events_passed() const override { return passed_; }
  [[nodiscard]] double share_read() const override {
    return mdf_ ? mdf_->share_read() : static_cast<double>(passed_) / static_cast<double>(files_.size());
  }
  bool has_more() override { return mdf_ ? mdf_->has_more() : passed_ < files_.size(); }
  [[nodiscard]] std::vector<io::Path> files() const override { return mdf_ ? std::vector{mdf_->path()} : files_; }
  [[nodiscard]] std::string form() const override { return mdf_ ? "MDF" : "Allen's events"; }

 private:
  bool next() {
    stop_if_asked();
    if (mdf_) return mdf_->next(event_);
    if (passed_ >= range_.first && passed_ < files_.size()) read_allen_event(files_[passed_], event_);
    return passed_ < files_.size();
  }

  std::optional<MdfReader> mdf_;
  std::vector<io::Path> files_;
  io::EventRange range_;
  RawEvent event_;
  std::uint64_t passed_ = 0;
};

}  // namespace

std::unique_ptr<io::EventSource> open_mdf_events(io::ByteReader& file, io::EventRange range) {
  return is_mdf(file) ? std::make_unique<RawReader>(std::move(file), range) : nullptr;
}

std::unique_ptr<io::EventSource> open_raw_events(const io::Path& path, io::EventRange range) {
  namespace fs = std::filesystem;
  if (!fs::is_directory(path)) {
    if (has_bin_ending(path)) return std::make_unique<RawReader>(std::vector{path}, range);
    io::ByteReader file(path);
    return open_mdf_events(file, range);
  }
  if (io::has_table(path, "hits")) return nullptr;
  if (fs::exists(path / io::kSampleMdfName))
    return std::make_unique<RawReader>(io::ByteReader(path / io::kSampleMdfName), range);
  for (const io::Path& folder : {path, path / "raw"}) {
    if (std::vector<io::Path> files = allen_events_in(folder); !files.empty())
      return std::make_unique<RawReader>(std::move(files), range);
  }
  throw InputError(fmt::format("{} has no hits.csv, {} or .bin files", path.string(), io::kSampleMdfName));
}

}  // namespace hitweave::lhcb
