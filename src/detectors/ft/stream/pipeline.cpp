#include "detectors/ft/stream/accept.hpp"
#include "detectors/ft/stream/bend.hpp"
#include "detectors/ft/stream/residuals.hpp"
#include "detectors/ft/stream/seeds.hpp"
#include "detectors/ft/stream/stereo.hpp"
#include "detectors/ft/stream/trails.hpp"
#include "detectors/ft/stream/write_tracks.hpp"
#include "hitweave/kernel/launch.hpp"

namespace hitweave::ft::stream {

template <compute::Target kTarget>
void launch_phase(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass) {
  const int hits = work.input.n_hits;
  const PassCounts* counts = work.counts->pass + pass;
  switch (phase) {
    case straws::Phase::reset:
      launch_teams(queue, straws::Reset<Counts>{work.counts, work}, 1);
      return launch_teams(queue, straws::ClearMarks{work.marks}, 1);

    case straws::Phase::index:
      return launch_teams(queue, Bunches{work}, work.n_bunches);

    case straws::Phase::search:
      launch_teams(queue, FindDoublets{work, pass}, work.n_bunches);
      launch_items(queue, PairDoublets{work, pass}, &counts->pivots, hits);
      launch_items(queue, Lines{work, pass}, &counts->seeds, hits);
      launch_teams(queue, Stereo{work, pass}, &counts->seeds, hits);
      launch_teams(queue, Bend{work}, &counts->trails, hits);
      launch_teams(queue, Onward{work, pass}, &counts->trails, hits);
      launch_teams(queue, Enlist{work, pass}, &counts->trails, hits);
      launch_fit<kTarget>(queue, work, false, &counts->fits, work.fit_limit);
      launch_teams(queue, Retime{work}, &counts->fits, work.fit_limit);
      launch_fit<kTarget>(queue, work, true, &counts->fits, work.fit_limit);
      launch_teams(queue, ClaimHits{work, pass}, &counts->fits, work.fit_limit);
      launch_teams(queue, Accept{work}, &counts->fits, work.fit_limit);
      if (work.residuals.is_needed) launch_items(queue, StreamResiduals{work}, &counts->fits, work.fit_limit);
      return;

    case straws::Phase::finish:
      return straws::order_marks(queue, work, work.marks);

    case straws::Phase::write:
      straws::place_tracks(queue, work, work.reported, work.rows);
      launch_teams(queue, straws::CountGivenUp{work}, work.n_bunches);
      launch_teams(queue, WriteTracks{work}, work.n_bunches);
      if (work.residuals.is_needed) straws::write_residuals(queue, work.residuals);
      return;
  }
}

template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work) {
  launch_phase<kTarget>(queue, work, straws::Phase::reset);
  launch_teams(queue, straws::CheckTiles{work}, work.input.n_tiles);
  launch_phase<kTarget>(queue, work, straws::Phase::index);
  for (int pass = 0; pass < kPasses; ++pass) launch_phase<kTarget>(queue, work, straws::Phase::search, pass);
  launch_phase<kTarget>(queue, work, straws::Phase::finish);
  launch_phase<kTarget>(queue, work, straws::Phase::write);
}

template void launch_phase<kThisTarget>(compute::Queue& queue, const Workspace& work, straws::Phase phase, int pass);
template void launch_kernels<kThisTarget>(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::ft::stream
