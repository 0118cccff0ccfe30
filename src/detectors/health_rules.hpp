#pragma once

// What a detector knows of how wrong conditions show in its results. flow/health.cpp applies it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "detectors/part_names.hpp"
#include "hitweave/settings.hpp"
#include "hitweave/table.hpp"

namespace hitweave {

/// A count in the `events` table of hits that were set aside.
struct SetAside {
  std::string column;
  std::string reason;
  std::string if_most;  ///< what is probably wrong if this befalls most hits; empty if that is no error
  PartNames of = {};    ///< whose hits they are; the column has that name already
  double most = 0.5;    ///< the share of the hits from which that holds
};

/// Counts some of the tracks in a range of rows. It reads only `columns`.
struct TrackTest {
  std::vector<std::string> columns;
  std::function<std::int64_t(const Table& tracks, std::size_t first, std::size_t last)> count;
};

/// Something that is true of a few tracks in any run, and of most under wrong conditions.
struct Symptom {
  std::string name;
  double largest_share;
  TrackTest test;
  std::string finding;  ///< completes "N % of the tracks ", with the likely causes
};

/// The tracks whose values in two columns pass a test.
template <class Second = float, class Test>
TrackTest tracks_where(const char* first_column, const char* second_column, Test shows) {
  const auto count_in = [=](const Table& tracks, std::size_t first, std::size_t last) {
    const std::span<const float> a = tracks[first_column].values<float>();
    const std::span<const Second> b = tracks[second_column].values<Second>();
    std::int64_t count = 0;
    for (std::size_t row = first; row < last; ++row) count += shows(a[row], static_cast<float>(b[row])) ? 1 : 0;
    return count;
  };
  return {{first_column, second_column}, count_in};
}

struct TrackHealth {
  double least_on_tracks;  ///< share of the hits that were searched
  double hits_per_track;   ///< hits are found or lost in groups of about this size
  std::string if_few_on_tracks;
  std::vector<Symptom> symptoms;
  PartNames of = {};

  /// The count in `events` of the hits that were searched, where an earlier step makes those from the input.
  std::string searched_column = {};
};

}  // namespace hitweave
