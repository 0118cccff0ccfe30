#include "detectors/stt/step.hpp"

#include <array>

#include "detectors/stt/build_model.hpp"
#include "detectors/stt/columns.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::stt {
namespace {

constexpr std::array<const char*, kReasons> kReasonNames{"n_unknown_straw", "n_masked", "n_bad_value", "n_out_of_order",
                                                         "n_repeated"};

void name_columns(const compute::Slice::Output& table, EventColumns& out) {
  table.column("status", out.status);
  table.column("n_hits", out.n_hits);
  table.column("n_tracks", out.n_tracks);
  for (int i = 0; i < kReasons; ++i) table.column(kReasonNames[i], out.set_aside[i]);
  table.column("n_given_up", out.n_given_up);
}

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

void name_input(compute::Slice& slice, Input& input) {
  const compute::Slice::Input hits = slice.input("hits");
  input.n_events = slice.n_events();
  input.n_hits = static_cast<int>(hits.bound);
  input.event_offsets = hits.event_offsets;
  hits.column("straw", input.straw);
  if (const std::optional<compute::StreamPlace>& place = slice.stream()) {
    input.measure = Measure::stream_time;
    hits.column("time_ns", input.time);
    input.place = *place;
    input.n_tiles = static_cast<int>(compute::tiles_in(hits.bound));
    return;
  }
  input.measure = hits.optional_column("radius_cm", input.drift) ? Measure::radius : Measure::drift_time;
  if (input.measure == Measure::drift_time) hits.column("drift_time_ns", input.drift);
}

compute::StreamRules stream_rules(const Constants& constants, const Settings& settings) {
  constexpr std::size_t kLeastSliceHits = 1 << 17;
  const double drift = static_cast<double>(constants.model.coincidence) / kTicksPerNs;
  const compute::StreamRules rules{
      .window_ns = settings.number("stream.window_ns"),
      // A seed reads hits within one drift time of its pivot. Each of a pass's two rounds of claims carries their
      // influence to rivals two drift times off, and the triplets and their neighbours another one.
      .reach_ns = (kPasses * (2 * 2 + 3) + 3) * drift + (2 * kMostLinks + 2) * kUnsureLinkNs + constants.most_delay_ns,
      .bunch_tiles = static_cast<std::size_t>(settings.integer("stream.bunch_hits") / compute::kTileRows),
      .overlap_ns = drift + 2 * constants.most_delay_ns,
      .from_ns = settings.number("stream.from_ns"),
      .to_ns = settings.number("stream.to_ns"),
      .least_hits = kLeastSliceHits};
  if (rules.from_ns > rules.to_ns) throw InputError("stream.from_ns is after stream.to_ns");
  return rules;
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  name_input(slice, work.input);
  const std::size_t hits = work.input.n_hits;
  const auto tracks = slice.output("tracks", hits / kMinArcHits, {"events", "n_tracks", "track"});
  const auto track_hits = slice.output("track_hits", hits, {"tracks", "n_hits"});
  name_columns(slice.events(), work.events);
  name_columns(tracks, work.tracks);
  name_columns(track_hits, work.track_hits);
  work.tracks.event_offsets = tracks.event_offsets;
  work.track_hits.event_offsets = track_hits.event_offsets;

  const std::size_t seeds = kSeedsPerPivot * hits;
  const std::size_t survivors = hits / kHitsPerCandidate;
  work.seeds.room = static_cast<int>(seeds);
  work.survivors.room = static_cast<int>(survivors);
  slice.scratch(hits, work.tick, work.slot, work.state, work.claim, work.triplets, work.pivots);
  slice.scratch(hits / compute::kTileRows + 1, work.tiles);
  slice.scratch(1, work.counts, work.arc_rows.total);
  slice.scratch(slice.n_events(), work.tallies);
  slice.scratch(work.seeds.n_lists * seeds, work.seeds.items);
  slice.scratch(seeds, work.segments);
  slice.scratch(work.survivors.n_lists * survivors, work.survivors.items);
  slice.scratch(survivors, work.candidates);
  slice.scratch(hits / kMinArcHits, work.arcs, work.arcs_by_bunch, work.arcs_by_time);
  slice.scratch(kHypotheses * (hits / kMinArcHits), work.arc_fits, work.further_fits);

  // An event is one bunch. A stream has other numbers of bunches and of their entries than of events and hits.
  work.n_bunches = slice.stream() ? (work.input.n_tiles - 1) / work.input.bunch_tiles + 1 : slice.n_events();
  const std::size_t bunches = work.n_bunches;
  slice.scratch(bunches, work.bunches);
  slice.scratch(bunches * (work.n_groups + 1), work.group_starts);
  slice.scratch(slice.stream() ? bunches * work.input.bunch_room : hits, work.entries.word, work.entries.row,
                work.unsorted_rows, work.arc_hits);
  for (compute::PrefixSums* sums : {&work.arc_rows, &work.track_rows, &work.track_hit_rows})
    slice.scratch_for_sums(bunches, *sums);
  work.track_rows.total = tracks.count;
  work.track_hit_rows.total = track_hits.count;
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  const Constants constants = build_model(conditions);
  const compute::StreamRules rules = stream_rules(constants, conditions.settings);
  compute::Uploads upload(device);
  Workspace work{};
  work.model = upload(&constants.model, 1);
  work.slot_of_id = upload(constants.slot_of_id);
  work.wires = upload(constants.wires);
  work.skews = upload(constants.skews);
  work.straws = upload(constants.straws);
  work.time_offsets = upload(constants.time_offsets);
  work.flight_times = upload(constants.flight_times);
  work.n_passes = conditions.settings.flag("find.loose_pass") ? kPasses : kLoosePass;
  work.n_groups = constants.model.first_slot[kLayers] / kSlotsPerGroup;
  work.seeds.n_lists = work.survivors.n_lists = device.runs_on_host() ? 1 : kLoads;

  Input& input = work.input;
  input.bunch_tiles = static_cast<int>(rules.bunch_tiles);
  input.bunch_room =
      input.bunch_tiles * compute::kTileRows + static_cast<int>(conditions.settings.integer("limits.max_overlap_hits"));
  input.window_ns = rules.window_ns;
  input.reach_ns = rules.reach_ns;
  input.most_delay_ns = constants.most_delay_ns;
  return kernel_step("stt", work, std::move(upload), {.stream = rules});
}

}  // namespace hitweave::stt
