#pragma once

#include <cstdint>

#include "detectors/ft/workspace.hpp"
#include "detectors/panda/v0s/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE {

struct Reset {
  static constexpr const char* kName = "Pairs";
  static constexpr int kThreads = 256;
  static constexpr int kTile = 4096;
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int tile) const {
    team.for_each(min(kTile, work.n_events - tile * kTile), [&](int i) {
      const int item = tile * kTile + i;
      work.n_v0s[item] = work.n_crowded[item] = 0;
      if (item == 0) *work.counts = {};
    });
  }
};

/// Pairs each positive track of a collision with each negative one. Of a particle that both trackers have seen, the
/// Forward Tracker knows more.
struct ListPairs {
  static constexpr const char* kName = "Pairs";
  Workspace work;

  HITWEAVE_FN void operator()(int collision) const {
    const int event = work.is_of_stream ? 0 : collision;
    const int n_ft = work.collisions.n_ft_tracks[collision];
    const int n_tracks = n_ft + work.collisions.n_stt_tracks[collision];
    const auto ft_base = static_cast<int>(work.ft.event_offsets[event]);
    const auto stt_base = static_cast<int>(work.stt.event_offsets[event]);
    const int first_ft = ft_base + static_cast<int>(work.collisions.first_ft_track[collision]);
    const int first_stt = stt_base + static_cast<int>(work.collisions.first_stt_track[collision]);
    const auto row_of = [&](int track) { return track < n_ft ? first_ft + track : first_stt + track - n_ft; };

    std::uint32_t positive = 0;
    std::uint32_t negative = 0;
    int own_hits = 0;
    for (int track = 0; track < min(n_tracks, kMostTracks) && work.gev_per_cm != 0.0F; ++track) {
      const int row = row_of(track);
      const bool is_usable = track < n_ft || (work.stt.has_z[row] != 0 && work.stt.ft_track[row] < 0);
      const int charge = is_usable ? (track < n_ft ? work.ft.charge[row] : work.stt.charge[row]) : 0;
      own_hits += track < n_ft ? work.ft.n_hits[row] / ft::kTrackHitsPerHit : work.stt.n_hits[row];
      positive |= (charge > 0 ? 1U : 0U) << track;
      negative |= (charge < 0 ? 1U : 0U) << track;
    }
    const bool is_crowded =
        n_tracks > kMostTracks || kHitsPerPair * count_bits(positive) * count_bits(negative) > own_hits;
    // Its low half suffices, and is what all devices can add to.
    if (is_crowded) atomic_add(reinterpret_cast<int&>(work.n_crowded[event]), 1);
    const int pairs = work.n_pairs[collision] = is_crowded ? 0 : count_bits(positive) * count_bits(negative);
    if (pairs == 0) return;
    int place = work.first_pair[collision] = atomic_add(work.counts->pairs, pairs);
    for (; positive != 0; positive &= positive - 1) {
      for (std::uint32_t left = negative; left != 0; left &= left - 1, ++place) {
        const int tracks[2]{lowest_bit(positive), lowest_bit(left)};
        Vertex& vertex = work.vertices[place];
        for (int i = 0; i < 2; ++i) {
          const int row = row_of(tracks[i]);
          vertex.ft_track[i] = tracks[i] < n_ft ? row - ft_base : -1;
          vertex.stt_track[i] = tracks[i] < n_ft ? static_cast<int>(work.ft.stt_track[row]) : row - stt_base;
        }
        const int kind = (tracks[0] < n_ft ? 0 : 1) + (tracks[1] < n_ft ? 0 : 1);
        work.pairs[kind][atomic_add(work.counts->of_kind[kind], 1)] = {
            {row_of(min(tracks[0], tracks[1])), row_of(max(tracks[0], tracks[1]))}, place};
      }
    }
  }
};

struct CountVertices {
  static constexpr const char* kName = "WriteV0s";
  Workspace work;

  HITWEAVE_FN void operator()(int collision) const {
    int kept = 0;
    for (int i = 0; i < work.n_pairs[collision]; ++i)
      kept += work.vertices[work.first_pair[collision] + i].is_kept ? 1 : 0;
    work.rows.sizes[collision] = kept;
  }
};

struct WriteVertices {
  static constexpr const char* kName = "WriteV0s";
  Workspace work;

  HITWEAVE_FN void write(const Vertex& vertex, int row) const {
    const auto& out = work.columns;
    for (int i = 0; i < 2; ++i) {
      out.ft_track[i][row] = vertex.ft_track[i];
      out.stt_track[i][row] = vertex.stt_track[i];
    }
    // Adding 0 turns a negative zero into a plain one.
    for (int i = 0; i < 3; ++i) {
      out.place[i][row] = vertex.place[i] + 0.0F;
      out.sigma_place[i][row] = vertex.sigma_place[i] + 0.0F;
      out.momentum[i][row] = vertex.momentum[i] + 0.0F;
      out.mass[i][row] = vertex.mass[i];
      out.sigma_mass[i][row] = vertex.sigma_mass[i] + 0.0F;
    }
    out.chi2[row] = vertex.chi2;
    out.flight[row] = vertex.flight + 0.0F;
    out.sigma_flight[row] = vertex.sigma_flight + 0.0F;
  }

  HITWEAVE_FN void operator()(int collision) const {
    int row = work.rows.starts[collision];
    for (int i = 0; i < work.n_pairs[collision]; ++i) {
      const Vertex& vertex = work.vertices[work.first_pair[collision] + i];
      if (!vertex.is_kept) continue;
      work.collision[row] = work.is_of_stream ? collision : 0;
      write(vertex, row++);
    }
    if (!work.is_of_stream) work.n_v0s[collision] = work.rows.sizes[collision];
  }
};

/// Events are collisions, so their prefix sums are the table's offsets already. A stream is one event.
struct CloseStream {
  static constexpr const char* kName = "WriteV0s";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int /*group*/) const {
    team.once([&] {
      work.event_offsets[0] = 0;
      *work.n_v0s = work.event_offsets[1] = *work.rows.total;
    });
  }
};

}  // namespace hitweave::panda::v0s::inline HITWEAVE_TARGET_NAMESPACE
