#include "detectors/straws/residuals.hpp"

#include "detectors/straws/stream.hpp"

namespace hitweave::straws {

void lay_out_residuals(compute::Slice& slice, const PartNames& names, const TrackTables& tables, Residuals& residuals) {
  const compute::Slice::Output table = slice.output(
      names("residuals"), kCrossingsPerHit * tables.track_hits.bound,
      {.parent = names("tracks"), .count_column = "n_residuals", .is_on_request = true, .has_own_count = true});
  ResidualColumns& out = residuals.columns;
  table.column("straw", out.straw);
  table.column("layer", out.layer);
  table.column("hit", out.hit);
  table.column("on_track", out.on_track);
  table.column("side", out.side);
  table.column("residual_cm", out.residual);
  table.column("sigma_cm", out.sigma);
  table.column("radius_cm", out.radius);
  table.column("distance_cm", out.distance);
  table.column("along_cm", out.along);
  table.column("angle_rad", out.angle);
  compute::PrefixSums& sums = residuals.of_tracks;
  tables.tracks.column("n_residuals", sums.sizes);
  residuals.is_needed = table.is_needed;
  if (!table.is_needed) return;

  const std::size_t tracks = tables.tracks.bound + 1;
  sums.count = static_cast<int>(tracks);
  sums.used = tables.tracks.count;
  sums.total = table.count;
  slice.scratch(tracks, sums.starts, residuals.spans);
  slice.scratch(tracks / compute::kPrefixTile + 1, sums.tile_sums);
  slice.scratch(table.bound, residuals.pool);
  residuals.n_events = slice.n_events();
  residuals.track_offsets = tables.tracks.event_offsets;
  residuals.event_offsets = table.event_offsets;
}

}  // namespace hitweave::straws
