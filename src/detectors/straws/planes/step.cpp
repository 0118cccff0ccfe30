#include "detectors/straws/planes/step.hpp"

#include "core/conditions.hpp"
#include "detectors/straws/event_layout.hpp"
#include "detectors/straws/planes/build_model.hpp"
#include "hitweave/kernel/kernel_step.hpp"
#include "physics/plane_columns.hpp"

namespace hitweave::straws::planes {
namespace {

void name_columns(const compute::Slice::Output& table, TrackColumns& out) {
  using namespace physics::plane_columns;
  table.column("z_cm", out.z);
  for (int i = 0; i < kParameters; ++i) table.column(kParameterNames[i], out.parameter[i]);
  for (int i = 0; i < kParameters; ++i) table.column(kSigmaNames[i], out.sigma[i]);
  for (int i = 0; i < kCovariances - kParameters; ++i) table.column(kCorrelationNames[i], out.correlation[i]);
  table.column("chi2", out.chi2);
  table.column("ndf", out.ndf);
  table.column("n_hits", out.n_hits);
  table.column("n_layers", out.n_layers);
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  const float* times = nullptr;
  if (!work.has_drift_curve && slice.input("hits").optional_column("drift_time_ns", times)) {
    throw InputError(
        "the hits have drift times, and every gas has its own r(t). Run `hitweave calibrate straws` on them and give "
        "its conditions.toml to --config, or add --set drift.curve=FILE");
  }
  const std::size_t events = slice.n_events();
  const std::size_t hits = lay_out_sort(slice, {}, work.n_layers, work);
  slice.events().column("n_out_of_time", work.events.n_out_of_time);
  const TrackTables tables = add_track_tables(slice, {}, hits / kHitsPerTrack, kTrackHitsPerHit * hits);
  name_columns(tables.tracks, work.tracks);
  tables.track_hits.column("hit", work.hit);
  tables.track_hits.column("residual_cm", work.residual);
  lay_out_residuals(slice, {}, tables, work.residuals);

  const std::size_t roads = hits / kHitsPerRoad + events * kSpareRoads;
  work.road_limit = static_cast<int>(roads);
  Clusters& clusters = work.clusters;
  slice.scratch(hits, work.hits, work.rows, clusters.claim);
  slice.scratch(hits + 2 * kWidestLanes, clusters.u, clusters.firm, clusters.sway, clusters.layers, clusters.stagger,
                clusters.radii, clusters.excess);
  slice.scratch(events, work.states, work.open_events[0], work.open_events[1], work.track_hit_rows.sizes);
  slice.scratch(1, work.counts);
  slice.scratch(roads, work.roads, work.candidates, work.ranked);
  slice.scratch(tables.tracks.bound, work.found);
  slice.scratch(tables.track_hits.bound, work.found_hits);
  work.track_rows = tables.tracks.sums_of(work.events.n_tracks);
  work.track_hit_rows = tables.track_hits.sums_of(work.track_hit_rows.sizes);
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  const Constants constants = build_model(conditions);
  compute::Uploads upload(device);
  Workspace work{};
  work.model = upload(&constants.model, 1);
  work.straws = upload(constants.straws);
  work.time_offsets = upload(constants.time_offsets);
  work.residuals.names = upload(constants.names);
  work.entry_of_id = upload(constants.entry_of_id);
  work.n_ids = static_cast<int>(constants.entry_of_id.size());
  work.n_layers = constants.model.n_layers;
  work.n_passes = constants.model.n_passes;
  work.has_drift_curve = table_in(conditions, "drift.curve") != nullptr;
  return kernel_step("straws", work, std::move(upload), {.gpu_scale = 2});
}

}  // namespace hitweave::straws::planes
