#include "detectors/straws/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace hitweave::straws {

std::vector<Setting> stream_settings(std::int64_t bunch_hits, std::int64_t most_bunch_hits) {
  constexpr double kEarliest = compute::kEarliestClock;
  return {
      {"stream.window_ns", 2400.0, "How far out of time order a stream's hits may be. Later ones are set aside.", 0,
       1e5},
      {"stream.from_ns", kEarliest, "Report only tracks with a t0 from this on. Parts of a stream join without loss.",
       kEarliest, -kEarliest},
      {"stream.to_ns", -kEarliest, "Report only tracks with a t0 before this.", kEarliest, -kEarliest},
      {"stream.tick_ns", 0.0625, "The step of the column `tick`, which a compact stream has in place of time_ns.", 0.01,
       4},
      {"stream.bunch_hits", bunch_hits, "Hits in the core of a bunch, in steps of 256. It changes only the speed.",
       compute::kTileRows, static_cast<double>(most_bunch_hits)},
      {"stream.collision_gap_ns", 10.0, "Tracks whose t0 differ by more than this belong to different collisions.", 0,
       kMostCollisionGapNs},
  };
}

StreamSpec stream_spec(ColumnSpec channel) {
  using Need = ColumnSpec::Need;
  ColumnSpec short_channel = channel;
  short_channel.type = Type::uint16;
  short_channel.lenient = false;
  return {
      {std::move(channel),
       {"time_ns", Type::float64, Need::required, {"timestamp_ns", "ftimestamp_ns"}, true, ColumnSpec::Role::clock}},
      {std::move(short_channel), {"tick", Type::uint32}},
      "collision"};
}

SetAside out_of_order() {
  return {"n_out_of_order", "out of time order by more than stream.window_ns",
          "Sort the stream by time, or widen that window. For times that count from each event's t0, name the column "
          "drift_time_ns."};
}

std::vector<int> slots_of_channels(std::vector<int> slots, const ChannelRange& channels) {
  if (channels.size > 0) {
    // The last channel of a range stands for the ids beyond it.
    if (std::ssize(slots) >= channels.size)
      throw InputError(fmt::format("a chain of trackers takes straws with ids below {}", channels.size - 1));
    slots.resize(channels.size, kUnknownStraw);
    slots.insert(slots.begin(), channels.first, kOfOtherPart);
    slots.resize(channels.of_all, kOfOtherPart);
  }
  return slots;
}

compute::StreamRules prepare_hits(const Settings& settings, const HitRules& rules, const ChannelRange& channels,
                                  compute::Uploads& upload, Hits& hits) {
  constexpr double kMostFitShiftNs = 100 + kMostCollisionGapNs;  // of a track's t0, beyond what its seed's drift allows
  const std::vector<int> slots = slots_of_channels(rules.slot_of_id, channels);
  std::vector<int> delays;
  double most_delay = 0;
  for (const double delay : rules.delays_ns) {
    delays.push_back(static_cast<int>(delay * kTicksPerNs));
    most_delay = std::max(most_delay, std::abs(delay) + 1);
  }
  hits.wiring = {upload(slots), static_cast<int>(slots.size()), channels.has_rest ? kUnknownStraw : kOfOtherPart,
                 upload(delays), most_delay};

  Input& input = hits.input;
  input.counter_ns = settings.number("stream.tick_ns");
  input.bunch_tiles = static_cast<int>(settings.integer("stream.bunch_hits") / compute::kTileRows);
  input.bunch_room = input.bunch_tiles * compute::kTileRows + static_cast<int>(rules.overlap_hits);
  input.window_ns = settings.number("stream.window_ns");
  input.reach_ns = rules.reach_ns + most_delay;
  input.overlap = static_cast<int>(rules.coincidence_ns * kTicksPerNs);
  input.stray = static_cast<int>((rules.coincidence_ns + kMostFitShiftNs) * kTicksPerNs);
  const compute::StreamRules slicing{.window_ns = input.window_ns,
                                     .reach_ns = input.reach_ns,
                                     .bunch_tiles = static_cast<std::size_t>(input.bunch_tiles),
                                     .overlap_ns = rules.coincidence_ns + 2 * most_delay,
                                     .from_ns = settings.number("stream.from_ns"),
                                     .to_ns = settings.number("stream.to_ns"),
                                     .counter_ns = input.counter_ns};
  if (slicing.from_ns > slicing.to_ns) throw InputError("stream.from_ns is after stream.to_ns");
  return slicing;
}

std::size_t lay_out_hits(compute::Slice& slice, const Role& role, Hits& hits) {
  const compute::Slice::Input table = slice.input("hits");
  const std::size_t rows = table.bound;
  Input& input = hits.input;
  input.n_events = slice.n_events();
  input.n_hits = static_cast<int>(rows);
  input.event_offsets = table.event_offsets;
  // An event is one bunch. A stream has other numbers of bunches and of their entries than of events and hits.
  hits.n_bunches = slice.n_events();
  if (const std::optional<compute::StreamPlace>& place = slice.stream()) {
    input.measure = Measure::stream_time;
    input.place = *place;
    input.n_tiles = static_cast<int>(compute::tiles_in(rows));
    hits.n_bunches = (input.n_tiles - 1) / std::max(input.bunch_tiles, 1) + 1;
    if (table.optional_column("tick", input.counter)) {
      table.column(role.channel, input.short_channel);
    } else {
      table.column(role.channel, input.channel);
      table.column("time_ns", input.time);
    }
  } else {
    table.column(role.channel, input.channel);
    input.measure = table.optional_column("radius_cm", input.drift) ? Measure::radius : Measure::drift_time;
    if (input.measure == Measure::drift_time) table.column("drift_time_ns", input.drift);
  }

  const std::size_t bunches = hits.n_bunches;
  const std::size_t entries = slice.stream() ? bunches * input.bunch_room : rows;
  slice.scratch(rows, hits.slot);
  if (!role.shares_check) {
    slice.scratch(rows, hits.tick, hits.state, hits.claim);
    slice.scratch(rows / compute::kTileRows + 1, hits.tiles);
  }
  slice.scratch(slice.n_events(), hits.tallies);
  slice.scratch(bunches, hits.bunches);
  slice.scratch(bunches * (hits.n_groups + 1), hits.group_starts);
  slice.scratch(entries, hits.entry_rows, hits.unsorted_rows, hits.listed_groups, hits.unsorted_groups);
  slice.scratch(1, hits.n_entries);
  return entries;
}

void lay_out_marks(compute::Slice& slice, const Hits& hits, std::size_t limit, Marks& marks) {
  marks.limit = static_cast<int>(limit);
  slice.scratch(limit, marks.added, marks.by_bunch, marks.rough_t0, marks.in_time);
  slice.scratch_for_sums(hits.n_bunches, marks.of_bunch);
  slice.scratch(1, marks.count, marks.of_bunch.total);
}

TrackTables add_track_tables(compute::Slice& slice, const PartNames& names, std::size_t tracks,
                             std::size_t track_hits) {
  return {slice.output(names("tracks"), tracks, {"events", names("n_tracks"), "track"}),
          slice.output(names("track_hits"), track_hits, {names("tracks"), "n_hits"})};
}

void lay_out_rows(compute::Slice& slice, const Role& role, const TrackTables& tables, Hits& hits, TrackRows& rows) {
  constexpr std::array<const char*, kReasons> kReasonNames{"n_unknown_straw", "n_masked", "n_bad_value",
                                                           "n_out_of_order", "n_repeated"};
  const PartNames& names = role.names;
  if (role.row != nullptr && tables.track_hits.is_needed)
    slice.input("hits").optional_column(role.row, hits.input.row_names);
  const compute::Slice::Output events = slice.events();
  events.column(names("status"), hits.events.status);
  events.column(names("n_hits"), hits.events.n_hits);
  events.column(names("n_tracks"), rows.event_tracks);
  for (int i = 0; i < kReasons; ++i) events.column(names(kReasonNames[i]), hits.events.set_aside[i]);
  events.column(names("n_given_up"), hits.events.n_given_up);

  slice.scratch(std::max(tables.tracks.bound, role.marks), rows.of_mark);
  slice.scratch_for_sums(hits.n_bunches, rows.tracks);
  slice.scratch_for_sums(hits.n_bunches, rows.hits);
  rows.tracks.total = tables.tracks.count;
  rows.hits.total = tables.track_hits.count;
  rows.track_offsets = tables.tracks.event_offsets;
  rows.hit_offsets = tables.track_hits.event_offsets;
}

}  // namespace hitweave::straws
