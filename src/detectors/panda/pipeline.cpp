#include "detectors/panda/kernels/collisions.hpp"
#include "detectors/panda/kernels/link_trackers.hpp"
#include "detectors/panda/kernels/marks.hpp"
#include "detectors/panda/kernels/write_collisions.hpp"
#include "detectors/straws/kernels/track_rows.hpp"
#include "hitweave/kernel/launch.hpp"

namespace hitweave::panda {
namespace {

using straws::Phase;

template <compute::Target kTarget>
void find_tracks(compute::Queue& queue, const Workspace& work) {
  const ft::stream::Workspace& ft = work.ft.stream;
  const stt::Workspace& stt = work.stt;
  ft::stream::launch_phase<kTarget>(queue, ft, Phase::reset);
  stt::launch_phase<kTarget>(queue, stt, Phase::reset);
  launch_teams(queue, straws::CheckTiles{stt, {ft.wiring, ft.slot, ft.tallies}}, stt.input.n_tiles);
  ft::stream::launch_phase<kTarget>(queue, ft, Phase::index);
  stt::launch_phase<kTarget>(queue, stt, Phase::index);
  launch_teams(queue, straws::Reset<CandidateCounts>{work.candidates}, 1);
  launch_teams(queue, straws::ClearMarks{work.known}, 1);
  launch_teams(queue, ListCandidates{stt, work.known, work.seen, work.candidates, work.candidate_sigma_ns},
               stt.input.n_tiles);

  // The clear tracks of both trackers tell when the collisions were, and the harder ones are then looked for there.
  constexpr int kClearSttPasses = 2;
  ft::stream::launch_phase<kTarget>(queue, ft, Phase::search, 0);
  for (int pass = 0; pass < stt.n_passes; ++pass) {
    if (pass == 0 || pass == kClearSttPasses) straws::order_marks(queue, stt, work.known);
    stt::launch_phase<kTarget>(queue, stt, Phase::search, pass);
  }
  ft::stream::launch_phase<kTarget>(queue, ft, Phase::search, 1);
  stt::launch_phase<kTarget>(queue, stt, Phase::finish);
  launch_items(queue, ListSttTracks{stt, work.seen}, stt.arc_marks.count, stt.arc_marks.limit);
}

template <compute::Target kTarget>
void gather_collisions(compute::Queue& queue, const Workspace& work, const Results& results) {
  const ft::stream::Workspace& ft = work.ft.stream;
  const stt::Workspace& stt = work.stt;
  const straws::Marks& seen = work.seen;
  const straws::Marks& gathered = work.gathered;
  const float gap = work.collision_gap_ns;
  straws::order_marks(queue, stt, seen);
  for (int round = 0; round < 2; ++round) {
    const bool is_last = round == 1;
    launch_items(queue, Lead{stt, seen, gap, is_last ? work.leaders : nullptr, work.next_leaders}, seen.count,
                 seen.limit);
    launch_items(queue, Follow{stt, seen, gap, work.next_leaders, work.leaders, is_last}, seen.count, seen.limit);
  }
  launch_teams(queue, straws::ClearMarks{gathered}, 1);
  launch_items(queue, Gather{stt, seen, gathered, gap, work.leaders, work.drops_lone_tracks}, seen.count, seen.limit);
  straws::order_marks(queue, stt, gathered);
  launch_items(queue, DropTwins{gathered}, gathered.count, gathered.limit);

  ft::stream::launch_phase<kTarget>(queue, ft, Phase::write);
  stt::launch_phase<kTarget>(queue, stt, Phase::write);
  straws::place_tracks(queue, stt, gathered, work.rows);
  launch_items(queue,
               WriteCollisions{results, gathered, work.rows.of_mark, ft.rows.of_mark, stt.rows.of_mark, ft.collision,
                               stt.tracks.collision},
               gathered.count, gathered.limit);
  launch_teams(queue, CountStream{work.events, ft.events, stt.events, work.candidates}, 1);
}

}  // namespace

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  const Results results{work.collision_tracks, work.collisions, work.events};
  if (work.ft.is_of_stream) {
    find_tracks<kTarget>(queue, work);
    gather_collisions<kTarget>(queue, work, results);
  } else {
    const ft::Workspace& ft = work.ft.events;
    const int events = ft.input.n_events;
    ft::launch_kernels<kTarget>(queue, ft);
    stt::launch_kernels<kTarget>(queue, work.stt);
    launch_teams(queue,
                 WriteEvents{results, work.rows, ft.events, work.stt.events, ft.track_rows.starts,
                             work.stt.rows.track_offsets, work.stt.input.event_offsets, events},
                 (events - 1) / compute::kTileRows + 1);
  }
  launch_teams(
      queue,
      CopyCounts{work.stt.rows.track_offsets, work.first_hits_offsets, work.first_hits_count, work.stt.input.n_events},
      1);
  const ft::TrackColumns& forward = work.ft.is_of_stream ? work.ft.stream.tracks : work.ft.events.tracks;
  launch_items(queue,
               LinkTrackers{work.way_back, work.collision_tracks, forward, work.stt.first_state_columns,
                            work.stt_track_of_ft, work.ft_track_of_stt},
               work.rows.tracks.total, work.collision_limit);
}

template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::panda
