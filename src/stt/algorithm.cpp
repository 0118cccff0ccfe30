#include "stt/algorithm.hpp"

#include <fmt/format.h>

#include <array>

#include "compute/dispatch.hpp"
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

class TripletFinder : public compute::Algorithm {
 public:
  TripletFinder(const Constants& constants, const Settings& settings, compute::Device& device)
      : target_(device.target()), n_groups_(constants.model.first_slot[kLayers] / kSlotsPerGroup) {
    const auto upload = [&]<class T>(const T*& pointer, std::span<const T> values) {
      pointer = reinterpret_cast<const T*>(held_.emplace_back(device.upload(values.data(), values.size_bytes())).get());
    };
    upload(constant_.model, std::span(&constants.model, 1));
    upload(constant_.slot_of_id, std::span(constants.slot_of_id));
    upload(constant_.wires, std::span(constants.wires));
    upload(constant_.skews, std::span(constants.skews));
    upload(constant_.straws, std::span(constants.straws));
    upload(constant_.time_offsets, std::span(constants.time_offsets));
    upload(constant_.flight_times, std::span(constants.flight_times));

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
    rules_ = {1,
              input.window_ns,
              input.reach_ns,
              static_cast<std::size_t>(input.bunch_tiles),
              drift + 2 * input.most_delay_ns,
              settings.number("stream.from_ns"),
              settings.number("stream.to_ns"),
              footprint(),
              kLeastSliceHits};
    const std::size_t per_bunch = rules_.footprint.per_event + input.bunch_room * kPerEntry;
    rules_.footprint.per_slice += per_bunch;
    rules_.footprint.per_hit += per_bunch / (rules_.bunch_tiles * compute::kTileRows);
    if (rules_.from_ns > rules_.to_ns) throw InputError("stream.from_ns is after stream.to_ns");
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kPerRow = 12 + 21 + sizeof(Triplet) + sizeof(Pivot) + kPerEntry + 12;
    constexpr std::size_t kPerArc = sizeof(Arc) + sizeof(ArcKey) + sizeof(int) + 80;
    constexpr std::size_t kPerHit = kPerRow + kSeedsPerPivot * (kLoads * sizeof(Seed) + sizeof(Segment)) +
                                    (sizeof(Candidate) + kLoads * sizeof(int)) / kHitsPerCandidate +
                                    kPerArc / kMinArcHits + 4;
    return {64 << 10, sizeof(BunchHeader) + sizeof(Tally) + 2 * (n_groups_ + std::size_t{1}) + 128, kPerHit};
  }

  [[nodiscard]] compute::StreamRules stream_rules() const override { return rules_; }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    Workspace work = constant_;
    describe_input(slice, work.input);
    const bool is_stream = work.input.measure == Measure::stream_time;
    work.n_groups = n_groups_;
    work.n_bunches = is_stream ? (work.input.n_tiles - 1) / work.input.bunch_tiles + 1 : slice.n_events;
    const std::size_t hits = slice.n_hits;
    const std::size_t bunches = work.n_bunches;
    const std::size_t entries = is_stream ? bunches * work.input.bunch_room : hits;
    const std::size_t arcs = hits / kMinArcHits;

    const auto take = [&](std::size_t count, auto*&... buffers) {
      ((buffers = scratch.take<std::remove_reference_t<decltype(*buffers)>>(count)), ...);
    };
    take(hits, work.tick, work.slot, work.state, work.claim, work.triplets, work.pivots);
    take(work.input.n_tiles, work.tiles);
    take(bunches, work.bunches);
    take(bunches * (n_groups_ + 1), work.group_starts);
    take(entries, work.entries.word, work.entries.row, work.unsorted_rows, work.arc_hits);
    take(1, work.counts);
    take(slice.n_events, work.tallies);
    const std::size_t lists = work.seeds.n_lists;
    work.seeds.room = kSeedsPerPivot * slice.n_hits;
    work.survivors.room = slice.n_hits / kHitsPerCandidate;
    take(lists * kSeedsPerPivot * hits, work.seeds.items);
    take(kSeedsPerPivot * hits, work.segments);
    take(lists * (hits / kHitsPerCandidate), work.survivors.items);
    take(hits / kHitsPerCandidate, work.candidates);
    take(arcs, work.arcs, work.arcs_by_bunch, work.arcs_by_time);

    const std::array<std::size_t, 3> most_rows{static_cast<std::size_t>(slice.n_events), arcs, hits};
    for_each_column(work, [&]<class T>(std::size_t table, const char* name, T*& values) {
      values = slice.output<T>(table, name, most_rows[table]);
    });
    const auto sums_over_bunches = [&](int* total) {
      return compute::PrefixSums{work.n_bunches, scratch.take<int>(bunches), scratch.take<int>(bunches), total,
                                 scratch.take<int>(bunches / compute::kPrefixTile + 1)};
    };
    work.arc_rows = sums_over_bunches(scratch.take<int>(1));
    work.track_rows = sums_over_bunches(slice.row_counts + kTracks);
    work.track_hit_rows = sums_over_bunches(slice.row_counts + kTrackHits);

    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
  static constexpr std::size_t kLeastSliceHits = 1 << 17;
  static constexpr std::size_t kPerEntry = 3 * sizeof(int) + sizeof(ArcHit);

  static void describe_input(const compute::Slice& slice, Input& input) {
    const ColumnView& values = slice.columns[1];
    input.n_events = slice.n_events;
    input.n_hits = slice.n_hits;
    input.event_offsets = slice.event_offsets;
    input.straw = static_cast<const int*>(slice.columns[0].data);
    if (slice.stretch.clocks == nullptr) {
      input.measure = values.name == "radius_cm" ? Measure::radius : Measure::drift_time;
      input.drift = static_cast<const float*>(values.data);
      return;
    }
    input.measure = Measure::stream_time;
    input.time = static_cast<const double*>(values.data);
    input.stretch = slice.stretch;
    input.n_tiles = (slice.n_hits - 1) / compute::kTileRows + 1;
  }

  compute::Target target_;
  int n_groups_;
  std::vector<compute::DeviceMemory> held_;
  Workspace constant_{};
  compute::StreamRules rules_;
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}},
                                 {{"tracks", {}}, {"events", "n_tracks", "track"}},
                                 {{"track_hits", {}}, {"tracks", "n_hits", ""}}};
  Workspace unused{};
  for_each_column(unused, [&]<class T>(std::size_t table, const char* name, T*& /*values*/) {
    tables[table].columns.columns.emplace_back(name, type_of<T>());
  });
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  return std::make_unique<TripletFinder>(build_model(conditions), conditions.settings, device);
}

}  // namespace hitweave::stt
