#include "ft/algorithm.hpp"

#include <array>

#include "compute/dispatch.hpp"
#include "compute/layout.hpp"
#include "ft/build_model.hpp"
#include "ft/pipeline.hpp"

namespace hitweave::ft {
namespace {

constexpr std::size_t kEvents = 0;
constexpr std::size_t kTracks = 1;
constexpr std::size_t kTrackHits = 2;

constexpr std::array<const char*, kParameters> kParameterNames{"x_cm", "y_cm", "tx", "ty", "qop_per_gev"};
constexpr std::array<const char*, kParameters> kSigmaNames{"sigma_x_cm", "sigma_y_cm", "sigma_tx", "sigma_ty",
                                                           "sigma_qop_per_gev"};
constexpr std::array<const char*, kCorrelations> kCorrelationNames{
    "corr_x_y",   "corr_x_tx",  "corr_y_tx",  "corr_x_ty",   "corr_y_ty",
    "corr_tx_ty", "corr_x_qop", "corr_y_qop", "corr_tx_qop", "corr_ty_qop"};

/// The one list of the result's columns: calls `column(table, name, pointer to its values)` for each.
template <class Visit>
void for_each_column(Workspace& work, Visit column) {
  EventColumns& events = work.events;
  column(kEvents, "status", events.status);
  column(kEvents, "n_hits", events.n_hits);
  column(kEvents, "n_tracks", events.n_tracks);
  column(kEvents, "n_unknown_straw", events.n_unknown_straw);
  column(kEvents, "n_bad_value", events.n_bad_value);
  column(kEvents, "n_masked", events.n_masked);
  column(kEvents, "n_repeated", events.n_repeated);

  TrackColumns& tracks = work.tracks;
  column(kTracks, "charge", tracks.charge);
  column(kTracks, "p_gev", tracks.p);
  column(kTracks, "z_cm", tracks.z);
  for (int i = 0; i < kParameters; ++i) column(kTracks, kParameterNames[i], tracks.parameter[i]);
  for (int i = 0; i < kParameters; ++i) column(kTracks, kSigmaNames[i], tracks.sigma[i]);
  for (int i = 0; i < kCorrelations; ++i) column(kTracks, kCorrelationNames[i], tracks.correlation[i]);
  column(kTracks, "chi2", tracks.chi2);
  column(kTracks, "ndf", tracks.ndf);
  column(kTracks, "n_hits", tracks.n_hits);
  column(kTracks, "n_hits_ft12", tracks.n_hits_in[kFt12]);
  column(kTracks, "n_hits_ft34", tracks.n_hits_in[kFt34]);
  column(kTracks, "n_hits_ft56", tracks.n_hits_in[kFt56]);
  column(kTracks, "looseness", tracks.looseness);

  column(kTrackHits, "hit", work.track_hits.hit);
  column(kTrackHits, "residual_cm", work.track_hits.residual);
}

std::size_t most_candidates(std::size_t events, std::size_t hits) {
  return hits / kHitsPerCandidate + events * kSpareCandidates;
}

void lay_out(compute::Layout& layout, Workspace& work, std::size_t events, std::size_t hits) {
  const std::size_t candidates = most_candidates(events, hits);
  work.candidate_limit = static_cast<int>(candidates);
  Hits& sorted = work.hits;
  layout.take(hits, sorted.u, sorted.radius, sorted.dz, sorted.weight, sorted.slot, sorted.y_span, sorted.row);
  layout.take(hits, work.entry_of_row, work.per_hit);
  layout.take(events * (kLayers + 1), work.first_hit);
  layout.take(events, work.counts, work.seeded_events);
  layout.take(hits / kHitsPerSegment, work.lines, work.kept_lines, work.segments);
  layout.take(1, work.totals);
  layout.take(candidates, work.candidates, work.fit_hits, work.ranked_fits, work.fit_of_track);
  layout.take(candidates / kWidestLanes + 1, work.fit_blocks);
  layout.take_sums(events, work.track_rows, work.events.n_tracks);
  layout.take_sums(events, work.track_hit_rows);
}

class ForwardTracker : public compute::Algorithm {
 public:
  ForwardTracker(const Constants& constants, compute::Device& device) : target_(device.target()), upload_(device) {
    constant_.model = upload_(&constants.model, 1);
    constant_.straws = upload_(constants.straws);
    constant_.time_offsets = upload_(constants.time_offsets);
    constant_.entry_of_id = upload_(constants.entry_of_id);
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kTrackRow = 104;
    constexpr std::size_t kSliceScale = 2;
    return compute::footprint_of(
        constant_, lay_out,
        {0, 32 + kSpareCandidates * kTrackRow, 8 + kTrackRow / kHitsPerCandidate + 6 * kTrackHitsPerHit, kSliceScale});
  }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    Workspace work = constant_;
    work.input = {slice.n_events, slice.event_offsets, slice.input<int>(0), slice.input<float>(1),
                  slice.columns[1].name == "drift_time_ns"};
    for_each_column(work, slice.room_for(slice.n_events, most_candidates(slice.n_events, slice.n_hits),
                                         kTrackHitsPerHit * slice.n_hits));
    compute::Layout layout(scratch);
    lay_out(layout, work, slice.n_events, slice.n_hits);
    work.track_rows.total = slice.row_counts + kTracks;
    work.track_hit_rows.total = slice.row_counts + kTrackHits;
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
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
  return std::make_unique<ForwardTracker>(build_model(conditions), device);
}

}  // namespace hitweave::ft
