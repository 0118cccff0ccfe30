#include "detectors/ft/kernels/circle.hpp"
#include "detectors/ft/kernels/circle_seeds.hpp"
#include "detectors/ft/kernels/duplicates.hpp"
#include "detectors/ft/kernels/extend.hpp"
#include "detectors/ft/kernels/fit.hpp"
#include "detectors/ft/kernels/line_zox.hpp"
#include "detectors/ft/kernels/line_zoy.hpp"
#include "detectors/ft/kernels/match.hpp"
#include "detectors/ft/kernels/pick_hits.hpp"
#include "detectors/ft/kernels/prepare_fits.hpp"
#include "detectors/ft/kernels/residuals.hpp"
#include "detectors/ft/kernels/rewrite.hpp"
#include "detectors/ft/kernels/select_tracks.hpp"
#include "detectors/ft/kernels/sizes.hpp"
#include "detectors/ft/kernels/sort_hits.hpp"
#include "detectors/ft/kernels/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"
#include "hitweave/kernel/prefix_sums.hpp"

namespace hitweave::ft {

template <compute::Target kTarget>
void launch_fit(compute::Queue& queue, const Tracker& work, bool is_final, const int* count, int limit) {
  if (is_final && work.fit_errors != nullptr)
    return launch_lanes(queue, Fit<Smoothing::with_errors>{work, is_final}, count, limit);
  launch_lanes(queue, Fit<Smoothing::all_layers>{work, is_final}, count, limit);
  if constexpr (kOnGpu) {
    if (is_final) return;
    sort_by_size(queue, {limit, work.loosened_fits, nullptr}, count, IsLoosened{work});
    launch_lanes(queue, Fit<Smoothing::all_layers>{work, false, work.loosened_fits}, count, limit);
  }
}

namespace {

/// Launches the searches. With many events, a GPU whose teams can be narrow takes the light ones apart.
class Searches {
 public:
  Searches(compute::Queue& queue, const Workspace& work) : queue_(queue), work_(work) {}

  template <class Size>
  void sort(const compute::SizeOrder& groups, const Size& size_of) const {
    if constexpr (kMayGoBySize) {
      if (work_.input.n_events >= kManyEvents) sort_by_size(queue_, groups, nullptr, size_of);
    }
  }

  template <template <class Form> class Search>
  void launch(const compute::SizeOrder& groups) const {
    if constexpr (kMayGoBySize) {
      if (work_.input.n_events >= kManyEvents)
        return launch_by_size(queue_, Search<ForAny>{{}, work_}, Search<ForLight>{{}, work_}, groups);
    }
    launch_teams(queue_, Search<ForAny>{{}, work_}, groups.limit);
  }

 private:
  static constexpr bool kIsCheck = kThisTarget == compute::Target::check;
  static constexpr bool kMayGoBySize = kTeamsMayBeWide || kIsCheck;
  static constexpr int kManyEvents = kIsCheck ? 4 : 4096;

  compute::Queue& queue_;
  const Workspace& work_;
};

}  // namespace

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const int events = work.input.n_events;
  const Searches searches(queue, work);
  launch_teams(queue, SortHits{{work}}, events);

  // Straight segments in FT12 and FT56.
  searches.sort(work.stations, SizeOfStation{work});
  searches.launch<LineZOX>(work.stations);
  launch_teams(queue, Duplicates{work}, work.stations.limit);
  launch_teams(queue, Rewrite{work}, work.stations.limit);
  searches.launch<LineZOY>(work.stations);

  // Tracks with a segment on both sides of the dipole.
  launch_teams(queue, Match{work}, events);
  searches.sort(work.matched, SizeOfCandidates{work, false});
  searches.launch<Circle>(work.matched);

  // Tracks with a segment on one side only, among the hits that are left.
  searches.launch<CircleSeeds>(work.matched);
  searches.sort(work.seeded, SizeOfCandidates{work, true});
  searches.launch<Circle>(work.seeded);
  searches.launch<Extend>(work.seeded);

  // A first fit, a fresh choice of hits along it, and the final fit.
  launch_teams(queue, PrepareFits{work}, events);
  launch_fit<kTarget>(queue, work, false, work.n_fits, work.candidate_limit);
  launch_teams(queue, PickHits{work}, events);
  if (work.track_hits.hit != nullptr || work.residuals.is_needed) {
    launch_fit<kTarget>(queue, work, true, work.n_fits, work.candidate_limit);
  } else {
    launch_lanes(queue, Fit<Smoothing::exit_only>{work, true}, work.n_fits, work.candidate_limit);
  }

  launch_teams(queue, SelectTracks{work}, events);
  prefix_sums(queue, work.track_rows);
  prefix_sums(queue, work.track_hit_rows);
  launch_teams(queue, WriteTracks{work}, events);
  if (!work.residuals.is_needed) return;
  launch_teams(queue, EventResiduals{work}, events);
  straws::write_residuals(queue, work.residuals);
}

template void launch_fit<kThisTarget>(compute::Queue& queue, const Tracker& work, bool is_final, const int* count,
                                      int limit);
template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::ft
