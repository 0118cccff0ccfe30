#pragma once

// An event's part of the buffers.

#include "detectors/velo/tracks/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE {

template <class... Values>
HITWEAVE_FN void advance(int rows, Values*&... pointers) {
  ((pointers += rows), ...);
}

HITWEAVE_FN Buffers buffers_of(const Workspace& work, int event) {
  const int at = static_cast<int>(work.room_offsets[event] - work.room_offsets[0]) + event * kSpareRows;
  Buffers own = work.buffers;
  advance(at, own.hits, own.row, own.twins, own.claim, own.free_hits, own.free_before, own.links, own.scored_tags,
          own.end_hits, own.end_progress, own.candidates);
  advance(2 * at, own.cells);
  advance(kTrackHitsPerRow * at, own.track_hits);
  advance(at / 2, own.tracks, own.score, own.holes);
  States& states = own.states;
  advance(at / 2, states.x, states.y, states.z, states.tx, states.ty, states.var_x, states.cov_x_tx, states.var_tx,
          states.chi2, states.backward, states.n_hits);
  BeamTracks& near = own.near_beam;
  advance(at / 2, near.x, near.y, near.z, near.tx, near.ty, near.weight, near.backward);
  advance(at / 2, own.vertices, own.fitted_vertices);
  return own;
}

/// Moves the busiest buffers into a team's shared memory, as far as they fit.
HITWEAVE_FN void move_into(int* shared, int room, int rows, int cell_words, Buffers& own) {
  const auto move = [&]<class Value>(Value*& buffer, int size) {
    if (size > room) return;
    buffer = reinterpret_cast<Value*>(shared);
    shared += size;
    room -= size;
  };
  move(own.cells, cell_words + kWidestLanes);
  move(own.claim, rows + kSpareRows);
  move(own.links, rows + kSpareRows);
  move(own.scored_tags, rows + kSpareRows);
  move(own.free_before, rows + kSpareRows);
}

}  // namespace hitweave::velo::tracks::inline HITWEAVE_TARGET_NAMESPACE
