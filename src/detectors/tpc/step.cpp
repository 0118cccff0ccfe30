#include "detectors/tpc/step.hpp"

#include <algorithm>

#include "detectors/tpc/columns.hpp"
#include "detectors/tpc/geometry.hpp"
#include "hitweave/kernel/kernel_step.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "math/elementary.hpp"

namespace hitweave::tpc {
namespace {

void name_columns(const compute::Slice::Output& table, EventColumns& out) {
  table.column("status", out.status);
  table.column("n_hits", out.n_hits);
  table.column("n_tracks", out.n_tracks);
  table.column("n_unknown_row", out.n_unknown_row);
  table.column("n_bad_value", out.n_bad_value);
  table.column("n_masked", out.n_masked);
  table.column("n_repeated", out.n_repeated);
}

void name_columns(const compute::Slice::Output& table, TrackColumns& out) {
  table.column("charge", out.charge);
  table.column("pt_gev", out.pt);
  for (int i = 0; i < kParameters; ++i) table.column(kParameterNames.at(i), out.parameters[i]);
  for (int i = 0; i < kCovariances; ++i) table.column(kCovarianceNames.at(i), out.covariance[i]);
  table.column("chi2", out.chi2);
  table.column("ndf", out.ndf);
  table.column("sector", out.sector);
  table.column("x_cm", out.x);
  table.column("azimuth_rad", out.phi);
  table.column("n_segments", out.n_segments);
  table.column("n_hits", out.n_hits);
}

void name_columns(const compute::Slice::Output& table, TrackHitColumns& out) {
  table.column("hit", out.hit);
  table.column("residual_y_cm", out.residual_y);
  table.column("residual_z_cm", out.residual_z);
}

std::size_t most_tracks(const Workspace& work, std::size_t hits) {
  return hits / std::max(work.model.min_track_hits, kMinSegmentHits);
}

/// No hit is in two chains or two segments, which bounds their buffers.
void lay_out_buffers(compute::Slice& slice, Workspace& work, std::size_t events, std::size_t hits) {
  const std::size_t lines = events * kLinesPerEvent + 1;
  Grid& grid = work.grid;
  slice.scratch(1, work.counters);
  for (compute::PrefixSums* sums : {&grid.lines, &work.track_rows, &work.hit_rows})
    slice.scratch_for_sums(lines, *sums);
  slice.scratch(hits, grid.line_of_input, grid.slot_of_input, grid.unsorted, grid.x, grid.y, grid.z, grid.source,
                grid.line);
  slice.scratch(hits + lines, grid.bins);
  slice.scratch(kWidestLanes + hits, grid.z_by_bin);

  const std::size_t seeds = hits / kMinChainHits;
  slice.scratch(hits, work.claims, work.track_at);
  slice.scratch(seeds, work.seeds, work.tracklets);
  slice.scratch((seeds + kInterleaved) * kMaxRows, work.tracklet_hits);
  work.queue_room = static_cast<int>(2 * seeds + kWidestLanes);
  slice.scratch(kWalkerMembers * static_cast<std::size_t>(work.queue_room), work.queues[0], work.queues[1]);

  const std::size_t segments = hits / kMinSegmentHits;
  Ends& ends = work.ends;
  slice.scratch(segments, work.segments.runs, work.segments.by_length);
  slice.scratch(hits, work.segments.points, work.segments.sources, work.merged.points, work.merged.sources);
  slice.scratch(2 * segments, ends.helix, ends.hit, ends.bucket, ends.slot, ends.proposal, ends.partner);
  slice.scratch(2 * segments, ends.x, ends.y, ends.z, ends.end);
  slice.scratch_for_sums(events * kBucketsPerEvent + 1, ends.buckets);
  slice.scratch(most_tracks(work, hits), work.merged.runs, work.merged.by_length, work.found, work.track_in_row);
  if (work.counters == nullptr) return;

  grid.z_by_bin += kWidestLanes;
  grid.lines.total = &work.counters->hits;
  ends.buckets.total = &work.counters->open_ends;
  // These take over buffers that only earlier stages need.
  work.up = ends.at_hit = grid.line_of_input;
  work.down = grid.slot_of_input;
  static_assert(sizeof(Forecast) == sizeof(Cluster));
  work.forecasts = reinterpret_cast<Forecast*>(grid.unsorted);
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Input input = slice.input("hits");
  work.input.n_events = slice.n_events();
  work.input.n_hits = static_cast<int>(input.bound);
  work.input.event_offsets = input.event_offsets;
  input.column("sector", work.input.sector);
  input.column("row", work.input.row);
  input.column("x_cm", work.input.x);
  input.column("y_cm", work.input.y);
  input.column("z_cm", work.input.z);

  const auto tracks = slice.output("tracks", most_tracks(work, input.bound), {"events", "n_tracks", "track"});
  const auto track_hits = slice.output("track_hits", input.bound, {"tracks", "n_hits"});
  name_columns(slice.events(), work.events);
  name_columns(tracks, work.tracks);
  name_columns(track_hits, work.track_hits);
  work.tracks.event_offsets = tracks.event_offsets;
  work.track_hits.event_offsets = track_hits.event_offsets;

  lay_out_buffers(slice, work, slice.n_events(), input.bound);
  work.track_rows.total = tracks.count;
  work.hit_rows.total = track_hits.count;
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  compute::Uploads upload(device);
  Workspace work{};
  Model& model = work.model = model_of(conditions.settings);
  // A GPU has more lanes than a slice has tracklets, so packing them again only makes each turn wait for its slowest.
  constexpr int kRowsPerTurnOnCpu = 32;
  if (model.rows_per_turn == 0) model.rows_per_turn = device.info().is_gpu ? kMaxRows : kRowsPerTurnOnCpu;
  const auto tabulate = [&](int count, auto value_of) {
    std::vector<float> values(count + kWidestLanes, 0);
    for (int i = 0; i < count; ++i) values[i] = static_cast<float>(value_of(i));
    return upload(values);
  };
  const std::vector<PadRow> rows = rows_of(conditions);
  model.n_rows = static_cast<int>(rows.size());
  model.row_x = tabulate(model.n_rows, [&](int row) { return rows[row].x; });
  model.half_width = tabulate(model.n_rows, [&](int row) { return rows[row].half_width; });
  model.pad_length = tabulate(model.n_rows, [&](int row) { return rows[row].pad_length; });
  model.sector_cos = tabulate(kSectorsPerSide, [](int sector) { return math::cos(axis_of(sector)); });
  model.sector_sin = tabulate(kSectorsPerSide, [](int sector) { return math::sin(axis_of(sector)); });
  const std::vector<int> masked = masked_lines(conditions, model.n_rows);
  model.row_steps = upload(row_steps(masked, model.n_rows));
  model.is_masked = masked.empty() ? nullptr : upload(masked);
  return kernel_step("tpc", work, std::move(upload));
}

}  // namespace hitweave::tpc
