#include "detectors/panda/step.hpp"

#include <algorithm>

#include "compute/bound_slice.hpp"
#include "detectors/ft/step.hpp"
#include "detectors/panda/columns.hpp"
#include "detectors/panda/settings.hpp"
#include "detectors/panda/v0s/step.hpp"
#include "detectors/panda/way_back.hpp"
#include "detectors/panda/workspace.hpp"
#include "detectors/stt/step.hpp"
#include "hitweave/panda.hpp"

namespace hitweave::panda {
namespace {

void name_columns(const compute::Slice::Output& table, CollisionColumns& out) {
  table.column("t0_ns", out.t0);
  table.column("sigma_t0_ns", out.sigma_t0);
  table.column("n_ft_tracks", out.n_ft_tracks);
  table.column("n_stt_tracks", out.n_stt_tracks);
  table.column("n_t0_candidates", out.n_t0_candidates);
  table.column("first_ft_track", out.first_ft_track);
  table.column("first_stt_track", out.first_stt_track);
}

void lay_out_marks(compute::Slice& slice, std::size_t tracks, Workspace& work) {
  const std::size_t seen = tracks + static_cast<std::size_t>(kCandidatesPerTile) * work.stt.input.n_tiles;
  straws::lay_out_marks(slice, work.stt, seen, work.known);
  straws::lay_out_marks(slice, work.stt, seen, work.seen);
  straws::lay_out_marks(slice, work.stt, 2 * tracks, work.gathered);
  work.ft.stream.known = work.stt.known = work.known;
  work.ft.stream.marks = work.seen;
  work.ft.stream.reported = work.stt.reported = work.gathered;
  slice.scratch(seen, work.leaders, work.next_leaders);
  slice.scratch(1, work.candidates, work.rows.hits.total);
  slice.scratch(2, work.rows.hit_offsets);
  slice.scratch(2 * tracks, work.rows.of_mark);
  slice.scratch_for_sums(work.stt.n_bunches, work.rows.tracks);
  slice.scratch_for_sums(work.stt.n_bunches, work.rows.hits);
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  // The trackers share the hits, and one of the STT's tracks needs the fewest.
  const std::size_t tracks = slice.input("hits").bound / stt::kMinArcHits;
  const std::size_t collisions = slice.stream() ? tracks : slice.n_events();
  const compute::Slice::Output events = slice.events();
  const auto table = slice.output("collisions", collisions, {"events", "n_collisions", "collision"});
  events.column("status", work.events.status);
  events.column("n_hits", work.events.n_hits);
  events.column("n_collisions", work.rows.event_tracks);
  name_columns(table, work.collisions);
  work.collision_limit = static_cast<int>(collisions);
  work.rows.tracks.total = table.count;
  work.rows.track_offsets = table.event_offsets;
  slice.scratch(collisions, work.collision_tracks);

  const std::size_t marks = slice.stream() ? 2 * tracks : 0;
  ft::lay_out_as({{"ft"}, "channel", "row", marks, true}, slice, work.ft)
      .tracks.column("stt_track", work.stt_track_of_ft);
  const compute::Slice::Output central = stt::lay_out_as({{"stt"}, "channel", "row", marks}, slice, work.stt).tracks;
  central.column("ft_track", work.ft_track_of_stt);
  const auto first = slice.output("stt_first_hits", central.bound, {"events", "n_stt_tracks", "track", false, true});
  name_first_state(work.stt.first_state_columns, [&](const char* name, float*& values) {
    first.column(name, values);
    if (!first.is_needed) slice.scratch(central.bound, values);
  });
  slice.scratch(stt::kHypotheses * central.bound, work.stt.first_states);
  work.first_hits_count = first.count;
  work.first_hits_offsets = first.event_offsets;
  slice.overlay([&] { ft::lay_out_search(slice, work.ft); }, [&] { stt::lay_out_search(slice, work.stt); });
  if (!slice.stream()) return;
  events.column("n_t0_candidates", work.events.n_t0_candidates);
  events.column("n_t0_set_aside", work.events.n_t0_set_aside);
  straws::Hits& ft = work.ft.stream;
  ft.tick = work.stt.tick;
  ft.state = work.stt.state;
  ft.claim = work.stt.claim;
  ft.tiles = work.stt.tiles;
  lay_out_marks(slice, tracks, work);
}

std::vector<ResultSpec> result_tables() {
  return compute::tables_made_by([](compute::Slice& slice) {
    Workspace trackers{};
    v0s::Workspace vertices{};
    lay_out(slice, trackers);
    lay_out(slice, vertices);
  });
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  const Settings& settings = conditions.settings;
  const Conditions of_ft = conditions_of_part("ft", conditions);
  const WayBack way = way_back(conditions);
  compute::Uploads upload(device);
  Workspace work{};
  const compute::StreamRules forward = ft::prepare(of_ft, {0, kFirstSttChannel, kChannels, true}, upload, work.ft);
  compute::StreamRules rules =
      stt::prepare(conditions_of_part("stt", conditions),
                   {kFirstSttChannel, kCandidateChannel - kFirstSttChannel, kChannels, false}, upload, work.stt);
  work.way_back = upload(&way, 1);
  work.candidate_sigma_ns = static_cast<float>(settings.number("t0.candidate_sigma_ns"));
  work.collision_gap_ns = static_cast<float>(settings.number("stream.collision_gap_ns"));
  work.drops_lone_tracks = settings.flag("t0.drop_lone_tracks");
  work.rows.witness = straws::Witness::collision;

  // Each tracker's tracks steer the other's search, and four rounds of neighbours make a collision.
  straws::Hits& ft = work.ft.stream;
  straws::Hits& stt = work.stt;
  const double delays_ns = ft.wiring.most_delay_ns + stt.wiring.most_delay_ns;
  rules.reach_ns += forward.reach_ns + 6 * straws::kMostCollisionGapNs;
  rules.overlap_ns = std::max(rules.overlap_ns, forward.overlap_ns) + 2 * delays_ns;
  rules.least_hits *= 4;
  ft.input.reach_ns = stt.input.reach_ns = rules.reach_ns;
  ft.wiring.most_delay_ns = stt.wiring.most_delay_ns = delays_ns;
  // The STT's bunches order the marks of both.
  stt.input.stray = std::max(ft.input.stray, stt.input.stray) + static_cast<int>(delays_ns * straws::kTicksPerNs);

  std::vector<std::unique_ptr<compute::Step>> steps;
  steps.push_back(kernel_step("panda", work, std::move(upload), {.gpu_scale = 2, .stream = rules}));
  steps.push_back(v0s::make_step(conditions, way, device));
  return std::make_unique<compute::Chain>(std::move(steps));
}

}  // namespace hitweave::panda
