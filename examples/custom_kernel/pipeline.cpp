// This file is compiled once for each back end and instruction set.

#include <hitweave/kernel/launch.hpp>

#include "workspace.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Where each track, as the straight line that it is before the dipole, comes closest to the beam. This ignores the
/// solenoid.
struct ExtrapolateToBeam {
  static constexpr const char* kName = "ExtrapolateToBeam";
  vertexing::Workspace work;

  HITWEAVE_FN void operator()(int track) const {
    constexpr float kLeastSlope = 1e-3F;
    const float tx = work.tx[track];
    const float ty = work.ty[track];
    work.z_at_beam[track] =
        work.z[track] - (work.x[track] * tx + work.y[track] * ty) / max(tx * tx + ty * ty, square(kLeastSlope));
  }
};

/// An event's vertex is the mean of its densest group of tracks. It is 0 for an event without tracks.
struct FindVertex {
  static constexpr const char* kName = "FindVertex";
  static constexpr float kGroupWidthCm = 15;
  struct Shared {};
  vertexing::Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const float* z = work.z_at_beam + first_row(work, event);
    const int tracks = first_row(work, event + 1) - first_row(work, event);
    const Best<1> densest = team.template best_of<1>(tracks, [&](Ints track) {
      const Floats centre = gather(z, track);
      Floats density = 0.0F;
      Floats moment = 0.0F;
      for (int other = 0; other < tracks; ++other) {
        const Floats weight = max(1.0F - square((z[other] - centre) / kGroupWidthCm), Floats(0.0F));
        density += weight;
        moment += weight * z[other];
      }
      return Bid<1>{density, {moment / density}};
    });
    team.once([&] { work.vertex_z[event] = tracks > 0 ? densest.value[0] : 0.0F; });
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

template <hitweave::compute::Target kTarget>
void vertexing::launch_kernels(hitweave::compute::Queue& queue, const Workspace& work) {
  launch_items(queue, hitweave::ExtrapolateToBeam{work}, work.n_tracks, work.most_tracks);
  launch_teams(queue, hitweave::FindVertex{work}, work.n_events);
}

template void vertexing::launch_kernels<hitweave::kThisTarget>(hitweave::compute::Queue&, const Workspace&);
