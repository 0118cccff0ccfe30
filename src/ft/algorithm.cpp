#include "ft/algorithm.hpp"

#include <array>

#include "compute/dispatch.hpp"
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

template <class T>
compute::DeviceMemory upload(compute::Device& device, const std::vector<T>& values) {
  return device.upload(values.data(), values.size() * sizeof(T));
}

class ForwardTracker : public compute::Algorithm {
 public:
  ForwardTracker(const Constants& constants, compute::Device& device)
      : target_(device.target()),
        model_(device.upload(&constants.model, sizeof(Model))),
        straws_(upload(device, constants.straws)),
        time_offsets_(upload(device, constants.time_offsets)),
        entry_of_id_(upload(device, constants.entry_of_id)) {}

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kPerCandidate =
        sizeof(Candidate) + sizeof(FitBlockOf<1>) + sizeof(TrackHits) + 32 * sizeof(float);
    constexpr std::size_t kPerHit = 3 * sizeof(Segment) / kHitsPerSegment + kPerCandidate / kHitsPerCandidate + 72;
    return {64 << 10, kSpareCandidates * kPerCandidate + sizeof(EventCounts) + (kLayers + 16) * sizeof(int), kPerHit};
  }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    const std::size_t events = slice.n_events;
    const std::size_t hits = slice.n_hits;
    const std::size_t candidates = hits / kHitsPerCandidate + events * kSpareCandidates;

    Workspace work{};
    work.model = reinterpret_cast<const Model*>(model_.get());
    work.straws = reinterpret_cast<const Straw*>(straws_.get());
    work.time_offsets = reinterpret_cast<const float*>(time_offsets_.get());
    work.entry_of_id = reinterpret_cast<const int*>(entry_of_id_.get());
    work.input = {slice.n_events, slice.event_offsets, static_cast<const int*>(slice.columns[0].data),
                  static_cast<const float*>(slice.columns[1].data), slice.columns[1].name == "drift_time_ns"};

    const auto take = [&]<class T>(T*& buffer, std::size_t count) { buffer = scratch.take<T>(count); };
    const auto take_per_hit = [&](auto&... buffers) { (take(buffers, hits), ...); };
    Hits& sorted = work.hits;
    take_per_hit(sorted.u, sorted.radius, sorted.dz, sorted.weight, sorted.slot, sorted.y_span, sorted.row);
    take_per_hit(work.entry_of_row, work.per_hit);
    take(work.first_hit, events * (kLayers + 1));
    take(work.counts, events);
    take(work.lines, hits / kHitsPerSegment);
    take(work.kept_lines, hits / kHitsPerSegment);
    take(work.segments, hits / kHitsPerSegment);
    take(work.candidates, candidates);
    take(work.n_fits, 1);
    take(work.fit_hits, candidates);
    take(work.ranked_fits, candidates);
    take(work.fit_of_track, candidates);
    work.fit_blocks = scratch.take<FitBlockOf<kWidestLanes>>(candidates / kWidestLanes + 1);
    work.candidate_limit = static_cast<int>(candidates);

    const std::array<std::size_t, 3> most_rows{events, candidates, kTrackHitsPerHit * hits};
    for_each_column(work, [&]<class T>(std::size_t table, const char* name, T*& values) {
      values = slice.output<T>(table, name, most_rows[table]);
    });
    const auto rows = [&](int* sizes, std::size_t table) {
      return compute::PrefixSums{slice.n_events, sizes, scratch.take<int>(events), slice.row_counts + table,
                                 scratch.take<int>(events / compute::kPrefixTile + 1)};
    };
    work.track_rows = rows(work.events.n_tracks, kTracks);
    work.track_hit_rows = rows(scratch.take<int>(events), kTrackHits);

    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
  compute::Target target_;
  compute::DeviceMemory model_, straws_, time_offsets_, entry_of_id_;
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
  return std::make_unique<ForwardTracker>(build_model(conditions), device);
}

}  // namespace hitweave::ft
