#pragma once

#include <cstdint>

#include "detectors/velo/fpga/pipes.hpp"
#include "detectors/velo/kernels/decode.hpp"
#include "detectors/velo/kernels/mask.hpp"
#include "detectors/velo/kernels/pieces.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// A sensor in on-chip memory. Words fall into their places in any order, and repeats join.
class SensorPicture {
 public:
  SensorPicture() {
    for (std::uint32_t& word : lit_) word = 0;
  }

  void add(int word) {
    if ((word & 0xFF) == 0) return;
    const int place = (word & ((1 << kSensorShift) - 1)) >> kRowShift;
    const std::uint32_t bit = 1U << (place % 32);
    pixels_[place] = static_cast<std::uint8_t>(((lit_[place / 32] & bit) != 0 ? pixels_[place] : 0) | word);
    lit_[place / 32] |= bit;
  }

  /// Writes the pieces in order, returns how many, and leaves the picture empty.
  int take_pieces(const Model& model, int sensor, int* pieces) {
    int count = 0;
    for (int i = 0; i < kSuperPixels / 32; ++i) {
      for (; lit_[i] != 0; lit_[i] &= lit_[i] - 1) {
        const int place = 32 * i + lowest_bit(lit_[i]);
        const int word = sensor << kSensorShift | place << kRowShift | pixels_[place];
        write_pieces(model, word, pieces + count);
        count += model.lower_piece[pixels_[place]] == pixels_[place] ? 1 : 2;
      }
    }
    return count;
  }

 private:
  std::uint32_t lit_[kSuperPixels / 32];
  std::uint8_t pixels_[kSuperPixels];
};

/// Clusters one sensor at a time, with the functions of the other back ends.
template <int kIndex>
struct Worker {
  Workspace work;

  void cluster(const Job& job, SensorPicture& picture, int* pieces) const {
    const SensorDecoder decoder(work, job.sensor);
    Tally tally{};
    for (int left = job.n_words; left > 0; left -= kPacketSize) {
      const WordPacket packet = WordsOf<kIndex>::read();
      for (int i = 0; i < packet.count; ++i) {
        if (decoder.owns(packet.words[i], job.sensors_in_bank)) picture.add(decoder.decode(packet.words[i], tally));
      }
    }
    const int count = picture.take_pieces(*work.model, job.sensor, pieces);
    ClusterPacket packet{};
    for (int piece = 0; piece < count; ++piece) {
      const SumOf<int> sum = mask_cluster(pieces, count, piece);
      if (sum.size > 0) packet.clusters[packet.count++] = sum;
      if (packet.count < kPacketSize) continue;
      ClustersOf<kIndex>::write(packet);
      packet.count = 0;
    }
    packet.ends = ClusterPacket::Ends::job;
    packet.bad = tally.bad;
    packet.masked = tally.masked;
    ClustersOf<kIndex>::write(packet);
  }

  void operator()() const {
    SensorPicture picture;
    int pieces[kPiecesPerWord * kSuperPixels];
    for (int event = 0; event < work.input.n_events; ++event) {
      for (Job job = JobsOf<kIndex>::read(); job.n_words > 0; job = JobsOf<kIndex>::read())
        cluster(job, picture, pieces);
      ClustersOf<kIndex>::write({0, ClusterPacket::Ends::event, 0, 0, {}});
      wait_for_the_others<kIndex>();
    }
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
