#include "quality/matching.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/stop.hpp"
#include "hitweave/error.hpp"

namespace hitweave::quality {

Table with_events(Table table) {
  if (table.find("event") == nullptr) table.columns.emplace_back("event", std::vector<std::int64_t>(table.rows(), 0));
  return table;
}

std::map<Key, std::size_t> index_rows(const Table& table, std::string_view column) {
  const Column& events = table["event"];
  const Column& ids = table[column];
  std::map<Key, std::size_t> rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    stop_if_asked();
    const Key key{events.integer(row), ids.integer(row)};
    if (!rows.emplace(key, row).second) {
      throw InputError(fmt::format("{} lists {} {} of event {} twice", table.name, column, key.second, key.first));
    }
  }
  return rows;
}

std::vector<MatchedTrack> match_tracks(const Table& hits, const Table& tracks, const Table& track_hits) {
  std::map<std::int64_t, std::vector<std::size_t>> rows_of_event;
  const Column& hit_events = hits["event"];
  for (std::size_t row = 0; row < hits.rows(); ++row) {
    stop_if_asked();
    rows_of_event[hit_events.integer(row)].push_back(row);
  }

  const std::map<Key, std::size_t> track_rows = index_rows(tracks, "track");
  std::vector<MatchedTrack> matched(tracks.rows());
  for (const auto& [key, row] : track_rows) matched[row] = {row, {}, {key.first, 0}, 0};

  const Column& events = track_hits["event"];
  const Column& track_ids = track_hits["track"];
  const Column& hit_ids = track_hits["hit"];
  for (std::size_t row = 0; row < track_hits.rows(); ++row) {
    stop_if_asked();
    const Key key{events.integer(row), track_ids.integer(row)};
    const auto track = track_rows.find(key);
    if (track == track_rows.end()) {
      throw InputError(fmt::format("track_hits names track {} of event {}, which tracks lacks", key.second, key.first));
    }
    const std::vector<std::size_t>& event_rows = rows_of_event[key.first];
    const auto hit = static_cast<std::size_t>(hit_ids.integer(row));
    if (hit >= event_rows.size()) {
      throw InputError(
          fmt::format("the result names hit {} of event {}, which the sample lacks; is it this sample's result?",
                      hit_ids.integer(row), key.first));
    }
    matched[track->second].hits.push_back(event_rows[hit]);
  }

  const Column& particles = hits["particle"];
  for (MatchedTrack& track : matched) {
    stop_if_asked();
    std::map<std::int64_t, std::size_t> counts;
    for (const std::size_t row : track.hits) ++counts[particles.integer(row)];
    for (const auto& [particle, count] : counts) {
      if (particle <= 0 || count <= track.own) continue;
      track.owner.second = particle;
      track.own = count;
    }
  }
  std::stable_sort(matched.begin(), matched.end(), [](const auto& a, const auto& b) { return a.own > b.own; });
  return matched;
}

}  // namespace hitweave::quality
