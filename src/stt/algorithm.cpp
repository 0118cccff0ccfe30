#include "stt/algorithm.hpp"

#include <fmt/format.h>

#include <array>

#include "compute/dispatch.hpp"
#include "compute/layout.hpp"
#include "stt/build_model.hpp"
#include "stt/pipeline.hpp"

namespace hitweave::stt {
namespace {

constexpr std::size_t kEvents = 0;
constexpr std::size_t kTracks = 1;
constexpr std::size_t kTrackHits = 2;

constexpr std::array<const char*, kReasons> kReasonNames{"n_unknown_straw", "n_masked", "n_bad_value", "n_out_of_order",
                                                         "n_repeated"};

/// The one list of the result's columns: calls `column(table, name, pointer to its values)` for each.
template <class Visit>
void for_each_column(Workspace& work, Visit column) {
  column(kEvents, "status", work.events.status);
  column(kEvents, "n_hits", work.events.n_hits);
  column(kEvents, "n_tracks", work.events.n_tracks);
  for (int i = 0; i < kReasons; ++i) column(kEvents, kReasonNames[i], work.events.set_aside[i]);
  column(kEvents, "n_given_up", work.events.n_given_up);

  TrackColumns& tracks = work.tracks;
  column(kTracks, "charge", tracks.charge);
  column(kTracks, "pt_gev", tracks.pt);
  column(kTracks, "pz_gev", tracks.pz);
  column(kTracks, "t0_ns", tracks.t0);
  column(kTracks, "collision", tracks.collision);
  column(kTracks, "phi_rad", tracks.phi);
  column(kTracks, "d0_cm", tracks.d0);
  column(kTracks, "z0_cm", tracks.z0);
  column(kTracks, "curvature_per_cm", tracks.curvature);
  column(kTracks, "tan_dip", tracks.tan_dip);
  column(kTracks, "sigma_curvature_per_cm", tracks.sigma_curvature);
  column(kTracks, "sigma_tan_dip", tracks.sigma_tan_dip);
  column(kTracks, "sigma_t0_ns", tracks.sigma_t0);
  column(kTracks, "chi2", tracks.chi2);
  column(kTracks, "ndf", tracks.ndf);
  column(kTracks, "vertex", tracks.vertex);
  column(kTracks, "n_arcs", tracks.n_arcs);
  column(kTracks, "n_hits", tracks.n_hits);
  column(kTracks, "n_stereo_hits", tracks.n_stereo_hits);

  column(kTrackHits, "hit", work.track_hits.hit);
  column(kTrackHits, "residual_cm", work.track_hits.residual);
}

/// A stream has other numbers of bunches and of their entries than of events and hits.
void lay_out_bunches(compute::Layout& layout, Workspace& work, std::size_t bunches, std::size_t entries) {
  layout.take(bunches, work.bunches);
  layout.take(bunches * (work.n_groups + 1), work.group_starts);
  layout.take(entries, work.entries.word, work.entries.row, work.unsorted_rows, work.arc_hits);
  for (compute::PrefixSums* sums : {&work.arc_rows, &work.track_rows, &work.track_hit_rows})
    layout.take_sums(bunches, *sums);
}

void lay_out(compute::Layout& layout, Workspace& work, std::size_t events, std::size_t hits) {
  const std::size_t seeds = kSeedsPerPivot * hits;
  const std::size_t survivors = hits / kHitsPerCandidate;
  work.seeds.room = static_cast<int>(seeds);
  work.survivors.room = static_cast<int>(survivors);
  layout.take(hits, work.tick, work.slot, work.state, work.claim, work.triplets, work.pivots);
  layout.take(hits / compute::kTileRows + 1, work.tiles);
  layout.take(1, work.counts, work.arc_rows.total);
  layout.take(events, work.tallies);
  layout.take(work.seeds.n_lists * seeds, work.seeds.items);
  layout.take(seeds, work.segments);
  layout.take(work.survivors.n_lists * survivors, work.survivors.items);
  layout.take(survivors, work.candidates);
  layout.take(hits / kMinArcHits, work.arcs, work.arcs_by_bunch, work.arcs_by_time);
}

class TripletFinder : public compute::Algorithm {
 public:
  TripletFinder(const Constants& constants, const Settings& settings, compute::Device& device)
      : target_(device.target()), upload_(device) {
    constant_.model = upload_(&constants.model, 1);
    constant_.slot_of_id = upload_(constants.slot_of_id);
    constant_.wires = upload_(constants.wires);
    constant_.skews = upload_(constants.skews);
    constant_.straws = upload_(constants.straws);
    constant_.time_offsets = upload_(constants.time_offsets);
    constant_.flight_times = upload_(constants.flight_times);
    constant_.n_groups = constants.model.first_slot[kLayers] / kSlotsPerGroup;
    constant_.seeds.n_lists = constant_.survivors.n_lists = device.runs_on_host() ? 1 : kLoads;

    Input& input = constant_.input;
    input.bunch_tiles = static_cast<int>(settings.integer("stream.bunch_hits") / compute::kTileRows);
    input.bunch_room =
        input.bunch_tiles * compute::kTileRows + static_cast<int>(settings.integer("limits.max_overlap_hits"));
    input.window_ns = settings.number("stream.window_ns");
    input.most_delay_ns = constants.most_delay_ns;

    // A seed reads hits within one drift time of its pivot. Each of a pass's two rounds of claims carries their
    // influence to rivals two drift times off, and the triplets and their neighbours another one.
    const double drift = static_cast<double>(constants.model.coincidence) / kTicksPerNs;
    input.reach_ns = (kPasses * (2 * 2 + 3) + 3) * drift + (2 * kMostLinks + 2) * kUnsureLinkNs + input.most_delay_ns;
    rules_ = {0,
              1,
              input.window_ns,
              input.reach_ns,
              static_cast<std::size_t>(input.bunch_tiles),
              drift + 2 * input.most_delay_ns,
              settings.number("stream.from_ns"),
              settings.number("stream.to_ns"),
              footprint(),
              kLeastSliceHits};
    const compute::Footprint of_bunches = compute::footprint_of(constant_, lay_out_bunches, {});
    const std::size_t per_bunch = of_bunches.per_event + input.bunch_room * of_bunches.per_hit;
    rules_.footprint.per_slice += per_bunch;
    rules_.footprint.per_hit += per_bunch / (rules_.bunch_tiles * compute::kTileRows);
    if (rules_.from_ns > rules_.to_ns) throw InputError("stream.from_ns is after stream.to_ns");
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kTrackRow = 80;
    return compute::footprint_of(
        constant_, lay_out,
        compute::footprint_of(constant_, lay_out_bunches, {0, 72, 12 + kTrackRow / kMinArcHits + 13}));
  }

  [[nodiscard]] compute::StreamRules stream_rules() const override { return rules_; }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    Workspace work = constant_;
    describe_input(slice, work.input);
    const bool is_stream = work.input.measure == Measure::stream_time;
    work.n_bunches = is_stream ? (work.input.n_tiles - 1) / work.input.bunch_tiles + 1 : slice.n_events;
    const std::size_t bunches = work.n_bunches;
    for_each_column(work, slice.room_for(slice.n_events, slice.n_hits / kMinArcHits, slice.n_hits));
    compute::Layout layout(scratch);
    lay_out(layout, work, slice.n_events, slice.n_hits);
    lay_out_bunches(layout, work, bunches, is_stream ? bunches * work.input.bunch_room : slice.n_hits);
    work.track_rows.total = slice.row_counts + kTracks;
    work.track_hit_rows.total = slice.row_counts + kTrackHits;
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
  static constexpr std::size_t kLeastSliceHits = 1 << 17;

  static void describe_input(const compute::Slice& slice, Input& input) {
    input.n_events = slice.n_events;
    input.n_hits = slice.n_hits;
    input.event_offsets = slice.event_offsets;
    input.straw = slice.input<int>(0);
    if (slice.stretch.clocks == nullptr) {
      input.measure = slice.columns[1].name == "radius_cm" ? Measure::radius : Measure::drift_time;
      input.drift = slice.input<float>(1);
      return;
    }
    input.measure = Measure::stream_time;
    input.time = slice.input<double>(1);
    input.stretch = slice.stretch;
    input.n_tiles = (slice.n_hits - 1) / compute::kTileRows + 1;
  }

  compute::Target target_;
  compute::Uploads upload_;
  Workspace constant_{};
  compute::StreamRules rules_;
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}},
                                 {{"tracks", {}}, {"events", "n_tracks", "track"}},
                                 {{"track_hits", {}}, {"tracks", "n_hits", ""}}};
  Workspace unused{};
  for_each_column(unused, compute::declare_in(tables));
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  return std::make_unique<TripletFinder>(build_model(conditions), conditions.settings, device);
}

}  // namespace hitweave::stt
