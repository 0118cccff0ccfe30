#include "detectors/pf/step.hpp"

#include <cmath>
#include <limits>

#include "detectors/pf/calorimeter.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::pf {
namespace {

void name_columns(const compute::Slice::Output& table, EventColumns& out) {
  table.column("status", out.status);
  table.column("n_hits", out.n_hits);
  table.column("n_pf_rechits", out.n_pf_rechits);
  table.column("n_clusters", out.n_clusters);
  table.column("n_fractions", out.n_fractions);
  table.column("n_unknown_cell", out.n_unknown_cell);
  table.column("n_bad_value", out.n_bad_value);
  table.column("n_masked", out.n_masked);
  table.column("n_repeated", out.n_repeated);
}

void name_columns(const compute::Slice::Output& table, ClusterColumns& out) {
  table.column("seed_detid", out.seed_detid);
  table.column("energy_gev", out.energy);
  table.column("x_cm", out.position[0]);
  table.column("y_cm", out.position[1]);
  table.column("z_cm", out.position[2]);
  table.column("eta", out.eta);
  table.column("phi_rad", out.phi);
  table.column("depth", out.depth);
  table.column("time_ns", out.time);
  table.column("n_hits", out.n_hits);
}

void name_columns(const compute::Slice::Output& table, FractionColumns& out) {
  table.column("detid", out.detid);
  table.column("fraction", out.fraction);
}

void lay_out_lists(compute::Slice& slice, Workspace& work, std::size_t hits) {
  const auto take = [&](auto*&... lists) { slice.scratch(hits, lists...); };
  const auto take_axes = [&](float*(&axes)[3]) { take(axes[0], axes[1], axes[2]); };
  RechitList& rechits = work.rechits;
  take(work.scratch[0], work.topos);
  take(rechits.reading, rechits.cell, rechits.energy, rechits.neighbours, rechits.role, rechits.label, rechits.member);

  MemberList& members = work.members;
  take(members.cell, members.detid, members.energy, members.time, members.noise, members.weight, members.top_deposit,
       members.other_deposits, members.per_deposit, members.topo);
  take_axes(members.position);

  Mixture& mixture = work.mixture;
  take(mixture.rechit, mixture.topo, mixture.seed_weight, mixture.energy, mixture.amplitude, mixture.tolerance);
  take_axes(mixture.home);
  take_axes(mixture.origin);
  take_axes(mixture.offset);
  take_axes(mixture.centre);
  for (Arm& arm : mixture.arms) {
    take(arm.member, arm.weight, arm.loss);
    take_axes(arm.position);
  }

  ClusterList& found = work.found;
  take(found.seed_cell, found.n_hits, found.energy, found.depth, found.time_sum, found.time_weight, found.head,
       found.within_head, found.first_fraction);
  take_axes(found.position);
  if (!work.model.merge_depths) return;
  take(found.seed_energy, found.eta, found.phi, found.eta_width2, found.phi_width2, found.weight);
  take_axes(found.weighted_position);
}

Model model_of(const Calorimeter& calorimeter, const Settings& settings, compute::Uploads& upload) {
  std::vector<Cell> cells;
  std::vector<Direction> directions;
  std::vector<Neighbours> neighbours;
  std::vector<std::int16_t> cell_of_slot(kSlots, kUnknownCell);
  std::vector<float> noise_of_slot(kSlots, -std::numeric_limits<float>::infinity());
  for (const Channel& channel : calorimeter.channels) {
    const Address& at = channel.address;
    const auto index = static_cast<int>(cells.size());
    const int slot = (at.subdet == kBarrel ? 1 << 16 : 0) | at.depth << 13 | (at.ieta > 0 ? 1 << 12 : 0) |
                     std::abs(at.ieta) << 7 | at.iphi;
    cell_of_slot[slot] = channel.is_masked ? kMaskedCell : static_cast<std::int16_t>(index);
    if (!channel.is_masked) noise_of_slot[slot] = channel.noise;
    cells.push_back({channel.position[0], channel.position[1], channel.position[2], channel.noise, channel.seed,
                     channel.detid, static_cast<std::uint8_t>(at.depth), channel.vetoers});
    directions.push_back({static_cast<float>(channel.eta), static_cast<float>(channel.phi)});
    Neighbours& around = neighbours.emplace_back();
    for (int i = 0; i < kNeighbours; ++i)
      around.at[i] = static_cast<std::uint16_t>(channel.neighbours.at(i) < 0 ? index : channel.neighbours.at(i));
  }
  constexpr double kTwoLnTwo = 1.3862943611198906;
  return {static_cast<int>(cells.size()),
          upload(cells),
          upload(directions),
          upload(neighbours),
          upload(cell_of_slot),
          upload(noise_of_slot),
          static_cast<float>(1 / (std::sqrt(kTwoLnTwo) * settings.number("sigma_cm"))),
          static_cast<float>(settings.number("tolerance")),
          static_cast<int>(settings.integer("max_iterations")),
          static_cast<int>(settings.integer("limits.fractions_per_hit")),
          settings.flag("merge_depths")};
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Input input = slice.input("hits");
  work.input.n_events = slice.n_events();
  work.input.event_offsets = input.event_offsets;
  input.column("detid", work.input.detid);
  input.column("energy_gev", work.input.energy);
  input.optional_column("time_ns", work.input.time);

  const std::size_t events = slice.n_events();
  const std::size_t hits = input.bound;
  const auto clusters = slice.output("clusters", hits, {"events", "n_clusters", "", true});
  const auto fractions = slice.output("fractions", hits * work.model.most_fractions_per_hit, {"clusters", "n_hits"});
  name_columns(slice.events(), work.events);
  name_columns(clusters, work.clusters);
  name_columns(fractions, work.fractions);

  slice.scratch(events, work.sizes);
  slice.scratch(work.sharing_floats * hits, work.sharing);
  slice.scratch(2 * hits, work.scratch[1]);
  work.cluster_rows = clusters.sums_of(work.events.n_clusters);
  work.fraction_rows = fractions.sums_of(work.events.n_fractions);
  lay_out_lists(slice, work, hits);
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  compute::Uploads upload(device);
  Workspace work{};
  work.model = model_of(build_calorimeter(conditions), conditions.settings, upload);
  work.sharing_floats = device.info().is_gpu ? kSharingFloatsOnGpu : kSharingFloatsOnCpu;
  return kernel_step("pf", work, std::move(upload), {.gpu_scale = 4});
}

}  // namespace hitweave::pf
