#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "hitweave/table.hpp"

namespace hitweave::quality {

/// An event's number, and a track's or a particle's within it.
using Key = std::pair<std::int64_t, std::int64_t>;

/// Gives the table of a stream its column `event`, which is 0.
Table with_events(Table table);

/// The row of each (`event`, `column`) pair. A repeated pair is an `InputError`.
std::map<Key, std::size_t> index_rows(const Table& table, std::string_view column);

struct MatchedTrack {
  std::size_t row;                // in `tracks`
  std::vector<std::size_t> hits;  // rows in the sample's `hits`
  Key owner;                      // the particle with most of those hits; 0 if all are noise
  std::size_t own;                // how many it has
};

/// All tracks with their owners, those with the most own hits first.
std::vector<MatchedTrack> match_tracks(const Table& hits, const Table& tracks, const Table& track_hits);

}  // namespace hitweave::quality
