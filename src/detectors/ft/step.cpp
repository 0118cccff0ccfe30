#include "detectors/ft/step.hpp"

#include "detectors/ft/build_model.hpp"
#include "detectors/ft/stream/prepare.hpp"
#include "detectors/straws/event_layout.hpp"
#include "hitweave/kernel/kernel_step.hpp"
#include "physics/plane_columns.hpp"

namespace hitweave::ft {
namespace {

using namespace physics::plane_columns;

void name_columns(const compute::Slice::Output& table, TrackColumns& out) {
  table.column("charge", out.charge);
  table.column("p_gev", out.p);
  table.column("z_cm", out.z);
  for (int i = 0; i < kParameters; ++i) table.column(kParameterNames[i], out.parameter[i]);
  for (int i = 0; i < kParameters; ++i) table.column(kSigmaNames[i], out.sigma[i]);
  for (int i = 0; i < kCorrelations; ++i) table.column(kCorrelationNames[i], out.correlation[i]);
  table.column("chi2", out.chi2);
  table.column("ndf", out.ndf);
  table.column("n_hits", out.n_hits);
  table.column("n_hits_ft12", out.n_hits_in[kFt12]);
  table.column("n_hits_ft34", out.n_hits_in[kFt34]);
  table.column("n_hits_ft56", out.n_hits_in[kFt56]);
  table.column("looseness", out.looseness);
  table.column("double_layers", out.double_layers);
  table.column("z_exit_cm", out.z_exit);
  for (int i = 0; i < kParameters - 1; ++i) table.column(kExitNames[i], out.exit[i]);
}

void name_columns(const compute::Slice::Output& table, TrackHitColumns& out) {
  table.column("hit", out.hit);
  table.column("residual_cm", out.residual);
}

void lay_out_fits(compute::Slice& slice, std::size_t fits, Tracker& work) {
  slice.scratch(fits / kWidestLanes + 1, work.fit_blocks);
  slice.scratch(fits, work.loosened_fits);
  if (work.residuals.is_needed) slice.scratch(fits / kWidestLanes + 1, work.fit_errors);
}

straws::TrackTables lay_out_stream(const straws::Role& role, compute::Slice& slice, stream::Workspace& work) {
  const std::size_t entries = straws::lay_out_hits(slice, role, work);
  const std::size_t hits = work.input.n_hits;
  const std::size_t tracks = hits / kHitsPerCandidate;
  const straws::TrackTables tables = straws::add_track_tables(slice, role.names, tracks, kTrackHitsPerHit * hits);
  straws::lay_out_rows(slice, role, tables, work, work.rows);
  name_columns(tables.tracks, work.tracks);
  tables.tracks.column("t0_ns", work.t0);
  tables.tracks.column("sigma_t0_ns", work.sigma_t0);
  tables.tracks.column("collision", work.collision);
  tables.track_hits.column("hit", work.hit);
  tables.track_hits.column("residual_cm", work.residual);
  straws::lay_out_residuals(slice, role.names, tables, work.residuals);

  work.fit_limit = static_cast<int>(tracks);
  slice.scratch(entries, work.entries.u, work.entries.y_span, work.entries.tick, work.entries.weight);
  slice.scratch(1, work.counts);
  slice.scratch(tracks, work.found);
  if (tables.track_hits.is_needed) slice.scratch(kTrackHitsPerHit * hits, work.found_hits);
  straws::lay_out_marks(slice, work, tracks, work.marks);
  work.reported = work.marks;
  return tables;
}

straws::TrackTables lay_out_events(const straws::Role& role, compute::Slice& slice, Workspace& work) {
  const std::size_t events = slice.n_events();
  const std::size_t hits = straws::lay_out_sort(slice, role, kLayers, work);
  const std::size_t candidates = hits / kHitsPerCandidate + events * kSpareCandidates;
  const straws::TrackTables tables = straws::add_track_tables(slice, role.names, candidates, kTrackHitsPerHit * hits);
  const auto& [tracks, track_hits] = tables;
  name_columns(tracks, work.tracks);
  name_columns(track_hits, work.track_hits);

  work.candidate_limit = static_cast<int>(candidates);
  SortedHits& sorted = work.hits;
  sorted.room = static_cast<int>(hits);
  slice.scratch(hits, sorted.values, sorted.slot, sorted.y_span, sorted.row);
  slice.scratch(events, work.counts, work.track_hit_rows.sizes);
  slice.scratch(hits / kHitsPerSegment, work.lines, work.kept_lines, work.segments);
  slice.scratch(1, work.n_fits);
  for (compute::SizeOrder* groups : {&work.stations, &work.matched, &work.seeded}) {
    groups->limit = static_cast<int>(groups == &work.stations ? 2 * events : events);
    slice.scratch(groups->limit + std::size_t{1}, groups->order, groups->heavy);
  }
  slice.scratch(candidates, work.candidates, work.fit_hits, work.ranked_fits, work.fit_of_track);
  straws::lay_out_residuals(slice, role.names, tables, work.residuals);
  lay_out_fits(slice, candidates, work);
  work.track_rows = tracks.sums_of(work.events.n_tracks);
  work.track_hit_rows = track_hits.sums_of(work.track_hit_rows.sizes);
  return tables;
}

}  // namespace

straws::TrackTables lay_out_as(const straws::Role& role, compute::Slice& slice, Workspaces& work) {
  work.is_of_stream = slice.stream().has_value();
  return work.is_of_stream ? lay_out_stream(role, slice, work.stream) : lay_out_events(role, slice, work.events);
}

void lay_out_search(compute::Slice& slice, Workspaces& both) {
  if (!both.is_of_stream) return;
  stream::Workspace& work = both.stream;
  const std::size_t hits = work.input.n_hits;
  const std::size_t fits = work.fit_limit;
  slice.scratch(hits, work.doublets, work.pivots, work.lines);
  slice.scratch(stream::kTrailsPerLine * (hits / stream::kHitsPerLine), work.trails);
  slice.scratch(fits, work.trail_of_fit, work.fit_hits);
  lay_out_fits(slice, fits, work);
}

void lay_out(compute::Slice& slice, Workspaces& work) {
  lay_out_as({}, slice, work);
  lay_out_search(slice, work);
}

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspaces& work) {
  work.is_of_stream ? stream::launch_kernels<kTarget>(queue, work.stream) : launch_kernels<kTarget>(queue, work.events);
}

compute::StreamRules prepare(const Conditions& conditions, const straws::ChannelRange& channels,
                             compute::Uploads& upload, Workspaces& both) {
  const Constants constants = build_model(conditions);
  Workspace& work = both.events;
  work.model = upload(&constants.model, 1);
  work.straws = upload(constants.straws);
  work.kicks = upload(constants.kicks);
  work.time_offsets = upload(constants.time_offsets);
  work.residuals.names = upload(constants.names);
  const std::vector<int> entries = straws::slots_of_channels(constants.entry_of_id, channels);
  work.entry_of_id = upload(entries);
  work.n_ids = static_cast<int>(entries.size());
  static_cast<Tracker&>(both.stream) = work;
  return stream::prepare(conditions.settings, constants, channels, upload, both.stream);
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  compute::Uploads upload(device);
  Workspaces both{};
  const compute::StreamRules rules = prepare(conditions, {}, upload, both);
  return kernel_step("ft", both, std::move(upload), {.gpu_scale = 8, .stream = rules});
}

}  // namespace hitweave::ft
