#include "pipeline.hpp"

#include "compute/launch.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// An event's vertex is the mean z of its densest centimetre of tracks.
struct FindVertex {
  static constexpr const char* kName = "FindVertex";
  struct Shared {};
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int event) const {
    const float* z = work.track_z + first_row(work, event);
    const int tracks = first_row(work, event + 1) - first_row(work, event);
    const Best<1> densest = team.template best_of<1>(tracks, [&](Ints track) {
      const Floats centre = gather(z, track);
      Floats density = 0.0F;
      Floats moment = 0.0F;
      for (int other = 0; other < tracks; ++other) {
        const Floats weight = max(1.0F - square((z[other] - centre) * 2.0F), Floats(0.0F));
        density += weight;
        moment += weight * z[other];
      }
      return Bid<1>{density, {moment / density}};
    });
    team.once([&] { work.vertex_z[event] = densest.value[0]; });
  }
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE

template <hitweave::compute::Target kTarget>
void run_pipeline(hitweave::compute::Stream& stream, const Workspace& work, int events) {
  launch_teams(stream, hitweave::FindVertex{work}, events);
}
template void run_pipeline<hitweave::kThisTarget>(hitweave::compute::Stream&, const Workspace&, int);
