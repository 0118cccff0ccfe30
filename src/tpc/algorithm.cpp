#include "tpc/algorithm.hpp"

#include "compute/dispatch.hpp"
#include "compute/lane_limit.hpp"
#include "compute/layout.hpp"
#include "math/elementary.hpp"
#include "tpc/columns.hpp"
#include "tpc/geometry.hpp"
#include "tpc/pipeline.hpp"

namespace hitweave::tpc {
namespace {

constexpr std::size_t kEvents = 0;
constexpr std::size_t kTracks = 1;
constexpr std::size_t kTrackHits = 2;

/// The one list of the result's columns: calls `column(table, name, pointer to its values)` for each.
template <class Visit>
void for_each_column(Workspace& work, Visit column) {
  EventColumns& events = work.events;
  column(kEvents, "status", events.status);
  column(kEvents, "n_hits", events.n_hits);
  column(kEvents, "n_tracks", events.n_tracks);
  column(kEvents, "n_unknown_row", events.n_unknown_row);
  column(kEvents, "n_bad_value", events.n_bad_value);
  column(kEvents, "n_masked", events.n_masked);
  column(kEvents, "n_repeated", events.n_repeated);

  TrackColumns& tracks = work.tracks;
  column(kTracks, "charge", tracks.charge);
  column(kTracks, "pt_gev", tracks.pt);
  for (int i = 0; i < kParameters; ++i) column(kTracks, kParameterNames.at(i), tracks.parameters[i]);
  for (int i = 0; i < kCovariances; ++i) column(kTracks, kCovarianceNames.at(i), tracks.covariance[i]);
  column(kTracks, "chi2", tracks.chi2);
  column(kTracks, "ndf", tracks.ndf);
  column(kTracks, "sector", tracks.sector);
  column(kTracks, "x_cm", tracks.x);
  column(kTracks, "azimuth_rad", tracks.phi);
  column(kTracks, "n_segments", tracks.n_segments);
  column(kTracks, "n_hits", tracks.n_hits);

  column(kTrackHits, "hit", work.track_hits.hit);
  column(kTrackHits, "residual_y_cm", work.track_hits.residual_y);
  column(kTrackHits, "residual_z_cm", work.track_hits.residual_z);
}

/// No hit is in two chains or two segments, which bounds their buffers.
void lay_out(compute::Layout& layout, Workspace& work, std::size_t events, std::size_t hits) {
  const std::size_t lines = events * kLinesPerEvent + 1;
  Grid& grid = work.grid;
  layout.take(1, work.counters);
  for (compute::PrefixSums* sums : {&grid.lines, &work.track_rows, &work.hit_rows}) layout.take_sums(lines, *sums);
  layout.take(hits, grid.line_of_input, grid.slot_of_input, grid.unsorted, grid.x, grid.y, grid.z, grid.source,
              grid.line);
  layout.take(hits + lines, grid.bins);
  layout.take(kWidestLanes + hits, grid.z_by_bin);

  const std::size_t seeds = hits / kMinChainHits;
  layout.take(hits, work.claims, work.track_at);
  layout.take(seeds, work.seeds, work.tracklets);
  layout.take((seeds + kInterleaved) * kMaxRows, work.tracklet_hits);
  work.queue_room = static_cast<int>(2 * seeds + kWidestLanes);
  layout.take(kWalkerMembers * static_cast<std::size_t>(work.queue_room), work.queues[0], work.queues[1]);

  const std::size_t segments = hits / kMinSegmentHits;
  Ends& ends = work.ends;
  layout.take(segments, work.segments.runs, work.segments.by_length);
  layout.take(hits, work.segments.points, work.segments.sources, work.merged.points, work.merged.sources);
  layout.take(2 * segments, ends.helix, ends.hit, ends.bucket, ends.slot, ends.proposal, ends.partner);
  layout.take(2 * segments, ends.x, ends.y, ends.z, ends.end);
  layout.take_sums(events * kBucketsPerEvent + 1, ends.buckets);
  layout.take(hits / work.model.min_track_hits, work.merged.runs, work.merged.by_length, work.found, work.track_in_row);
}

class SectorTracker : public compute::Algorithm {
 public:
  SectorTracker(const Conditions& conditions, compute::Device& device) : target_(device.target()), upload_(device) {
    Model& model = constant_.model = model_of(conditions.settings);
    const auto tabulate = [&](int count, auto value_of) {
      std::vector<float> values(count + kWidestLanes, 0);
      for (int i = 0; i < count; ++i) values[i] = static_cast<float>(value_of(i));
      return upload_(values);
    };
    const std::vector<PadRow> rows = rows_of(conditions);
    model.n_rows = static_cast<int>(rows.size());
    model.row_x = tabulate(model.n_rows, [&](int row) { return rows[row].x; });
    model.half_width = tabulate(model.n_rows, [&](int row) { return rows[row].half_width; });
    model.pad_length = tabulate(model.n_rows, [&](int row) { return rows[row].pad_length; });
    model.sector_cos = tabulate(kSectorsPerSide, [](int sector) { return math::cos(axis_of(sector)); });
    model.sector_sin = tabulate(kSectorsPerSide, [](int sector) { return math::sin(axis_of(sector)); });
    const std::vector<int> masked = masked_lines(conditions, model.n_rows);
    model.is_masked = masked.empty() ? nullptr : upload_(masked);
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kInputAndResult = 20 + 12 + 16;
    return compute::footprint_of(constant_, lay_out, {0, 32, kInputAndResult});
  }

  [[nodiscard]] bool counts_first() const override { return true; }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    Workspace work = constant_;
    work.input = {slice.n_events,      slice.n_hits,          slice.event_offsets,   slice.input<int>(0),
                  slice.input<int>(1), slice.input<float>(2), slice.input<float>(3), slice.input<float>(4)};
    for_each_column(work, slice.room_for(slice.n_events));
    compute::Layout layout(scratch);
    lay_out(layout, work, slice.n_events, slice.n_hits);
    work.grid.z_by_bin += kWidestLanes;
    // These take over buffers that only earlier stages need.
    work.up = work.ends.at_hit = work.grid.line_of_input;
    work.down = work.grid.slot_of_input;
    static_assert(sizeof(Forecast) == sizeof(Cluster));
    work.forecasts = reinterpret_cast<Forecast*>(work.grid.unsorted);

    work.grid.lines.total = &work.counters->hits;
    work.ends.buckets.total = &work.counters->open_ends;
    work.track_rows.total = slice.row_counts + kTracks;
    work.hit_rows.total = slice.row_counts + kTrackHits;
    slice.remember(work);
    run(stream, work, Phase::find);
  }

  void write_counted(compute::Stream& stream, compute::Slice& slice, std::span<const int> row_counts) const override {
    auto work = slice.recall<Workspace>();
    work.n_track_rows = row_counts[kTracks];
    for_each_column(work, slice.room_for(slice.n_events, row_counts[kTracks], row_counts[kTrackHits]));
    run(stream, work, Phase::write);
  }

 private:
  void run(compute::Stream& stream, const Workspace& work, Phase phase) const {
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work, phase); });
  }

  compute::Target target_;
  compute::Uploads upload_;
  Workspace constant_{};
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
  return std::make_unique<SectorTracker>(conditions, device);
}

}  // namespace hitweave::tpc
