#pragma once

// The host's side of what hits.hpp and marks.hpp describe: a stream's settings, columns and buffers.

#include <vector>

#include "detectors/detector.hpp"
#include "detectors/part_names.hpp"
#include "detectors/straws/hits.hpp"
#include "detectors/straws/marks.hpp"
#include "detectors/straws/residuals.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::straws {

/// Those whose keys begin with `stream.`. `stream.bunch_hits` goes up to `most_bunch_hits`.
std::vector<Setting> stream_settings(std::int64_t bunch_hits, std::int64_t most_bunch_hits);

/// The columns of a stream whose first one, `channel`, names the straws.
StreamSpec stream_spec(ColumnSpec channel);

SetAside out_of_order();

/// The channels that a tracker's straws have. On its own they are the straws' ids.
struct ChannelRange {
  int first = 0;
  int size = 0;          ///< of the range; 0 for all that there are
  int of_all = 0;        ///< the channels of all parts together
  bool has_rest = true;  ///< whether channels beyond those count as its unknown straws
};

/// What a tracker knows of its straws and its search, for `prepare_hits`.
struct HitRules {
  std::vector<int> slot_of_id = {};
  std::vector<double> delays_ns = {};  ///< by slot
  double coincidence_ns = 0;           ///< no two hits of a track are further apart
  double reach_ns = 0;                 ///< no track depends on a hit that is further off
  std::int64_t overlap_hits = 0;
};

/// The slot of each channel, from that of each of the tracker's ids.
std::vector<int> slots_of_channels(std::vector<int> slots, const ChannelRange& channels);

/// Fills in all of `hits` that is the same for every slice.
compute::StreamRules prepare_hits(const Settings& settings, const HitRules& rules, const ChannelRange& channels,
                                  compute::Uploads& upload, Hits& hits);

/// How a tracker stands in its slices: on its own, or as a part of a chain that shares one input.
struct Role {
  PartNames names = {};
  const char* channel = "straw";
  const char* row = nullptr;  ///< an optional column that says what results call each row
  std::size_t marks = 0;      ///< bounds those among which its tracks are placed; 0 if they are only its own
  bool shares_check = false;  ///< its ticks, states, claims and tiles will be those of another tracker
};

/// Names the input and the buffers for its rows and bunches. Returns how many entries the index may have.
std::size_t lay_out_hits(compute::Slice& slice, const Role& role, Hits& hits);

void lay_out_marks(compute::Slice& slice, const Hits& hits, std::size_t limit, Marks& marks);

struct TrackTables {
  compute::Slice::Output tracks, track_hits;
};

TrackTables add_track_tables(compute::Slice& slice, const PartNames& names, std::size_t tracks, std::size_t track_hits);

/// Adds the table `residuals`, after the last column of `tracks`.
void lay_out_residuals(compute::Slice& slice, const PartNames& names, const TrackTables& tables, Residuals& residuals);

/// Names the counts in `events`.
void lay_out_rows(compute::Slice& slice, const Role& role, const TrackTables& tables, Hits& hits, TrackRows& rows);

}  // namespace hitweave::straws
