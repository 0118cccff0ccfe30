#include "detectors/stt/step.hpp"

#include "detectors/stt/build_model.hpp"
#include "detectors/stt/columns.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::stt {
namespace {

void name_columns(const compute::Slice::Output& table, TrackColumns& out) {
  table.column("charge", out.charge);
  table.column("pt_gev", out.pt);
  table.column("pz_gev", out.pz);
  table.column("t0_ns", out.t0);
  table.column("collision", out.collision);
  for (const Perigee i : {kPhi, kD0, kZ0, kCurvature, kTanDip}) table.column(kPerigeeNames[i], out.parameter[i]);
  for (const Perigee i : {kCurvature, kTanDip}) table.column(kPerigeeSigmaNames[i], out.sigma[i]);
  table.column("sigma_t0_ns", out.sigma_t0);
  table.column("chi2", out.chi2);
  table.column("ndf", out.ndf);
  table.column("vertex", out.vertex);
  table.column("n_arcs", out.n_arcs);
  table.column("n_hits", out.n_hits);
  table.column("n_stereo_hits", out.n_stereo_hits);
  table.column("has_z", out.has_z);
  table.column("direction_chance", out.direction_chance);
  table.column("mass_gev", out.mass);
  table.column("pt0_gev", out.pt0);
  table.column("pz0_gev", out.pz0);
  for (const Perigee i : {kD0, kPhi, kZ0}) table.column(kPerigeeSigmaNames[i], out.sigma[i]);
  for (int i = 0; i < kCorrelations; ++i) table.column(kPerigeeCorrelationNames[i], out.correlation[i]);
}

void name_columns(const compute::Slice::Output& table, TrackHitColumns& out) {
  table.column("hit", out.hit);
  table.column("residual_cm", out.residual);
}

}  // namespace

straws::TrackTables lay_out_as(const straws::Role& role, compute::Slice& slice, Workspace& work) {
  if (!slice.stream()) work.input.bunch_room = work.max_event_hits;
  const std::size_t entries = straws::lay_out_hits(slice, role, work);
  const std::size_t hits = work.input.n_hits;
  const std::size_t arcs = hits / kMinArcHits;
  const straws::TrackTables tables = straws::add_track_tables(slice, role.names, arcs, hits);
  work.rows.witness = straws::Witness::stt;
  straws::lay_out_rows(slice, role, tables, work, work.rows);
  name_columns(tables.tracks, work.tracks);
  name_columns(tables.track_hits, work.track_hits);
  straws::lay_out_residuals(slice, role.names, tables, work.residuals);

  slice.scratch(entries, work.entry_words, work.arc_hits);
  slice.scratch(1, work.counts);
  slice.scratch(arcs, work.arcs, work.roots);
  slice.scratch(kHypotheses * arcs, work.arc_fits, work.further_fits, work.fit_order);
  straws::lay_out_marks(slice, work, arcs, work.arc_marks);
  work.reported = work.arc_marks;
  return tables;
}

void lay_out_search(compute::Slice& slice, Workspace& work) {
  const std::size_t hits = work.input.n_hits;
  const std::size_t seeds = kSeedsPerPivot * hits;
  const std::size_t survivors = hits / kHitsPerCandidate;
  work.seeds.room = static_cast<int>(seeds);
  work.survivors.room = static_cast<int>(survivors);
  slice.scratch(hits, work.triplets, work.pivots);
  slice.scratch(seeds, work.seeds.items, work.seeds.sizes, work.seeds.order, work.segments);
  slice.scratch(survivors, work.survivors.items, work.survivors.sizes, work.survivors.order, work.candidates);
}

void lay_out(compute::Slice& slice, Workspace& work) {
  lay_out_as({}, slice, work);
  lay_out_search(slice, work);
}

compute::StreamRules prepare(const Conditions& conditions, const straws::ChannelRange& channels,
                             compute::Uploads& upload, Workspace& work) {
  const Constants constants = build_model(conditions);
  work.model = upload(&constants.model, 1);
  const compute::StreamRules rules = straws::prepare_hits(conditions.settings, constants.hits, channels, upload, work);
  work.wires = upload(constants.wires);
  work.skews = upload(constants.skews);
  work.tubes = upload(constants.tubes);
  work.time_offsets = upload(constants.time_offsets);
  work.residuals.names = upload(constants.names);
  work.max_event_hits = static_cast<int>(conditions.settings.integer("limits.max_event_hits"));
  work.n_passes = conditions.settings.flag("find.loose_pass") ? kPasses : kLoosePass;
  work.n_groups = constants.model.first_slot[kLayers] / kSlotsPerGroup;
  return rules;
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  compute::Uploads upload(device);
  Workspace work{};
  const compute::StreamRules rules = prepare(conditions, {}, upload, work);
  return kernel_step("stt", work, std::move(upload), {.gpu_scale = 2, .stream = rules});
}

}  // namespace hitweave::stt
