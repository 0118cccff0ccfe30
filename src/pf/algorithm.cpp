#include "pf/algorithm.hpp"

#include <cmath>
#include <limits>

#include "compute/dispatch.hpp"
#include "compute/layout.hpp"
#include "pf/calorimeter.hpp"
#include "pf/pipeline.hpp"

namespace hitweave::pf {
namespace {

constexpr std::size_t kEvents = 0;
constexpr std::size_t kClusters = 1;
constexpr std::size_t kFractions = 2;

/// The one list of the result's columns: calls `column(table, name, pointer to its values)` for each.
template <class Visit>
void for_each_column(Workspace& work, Visit column) {
  EventColumns& events = work.events;
  column(kEvents, "status", events.status);
  column(kEvents, "n_hits", events.n_hits);
  column(kEvents, "n_pf_rechits", events.n_pf_rechits);
  column(kEvents, "n_clusters", events.n_clusters);
  column(kEvents, "n_fractions", events.n_fractions);
  column(kEvents, "n_unknown_cell", events.n_unknown_cell);
  column(kEvents, "n_bad_value", events.n_bad_value);
  column(kEvents, "n_masked", events.n_masked);
  column(kEvents, "n_repeated", events.n_repeated);

  ClusterColumns& clusters = work.clusters;
  column(kClusters, "seed_detid", clusters.seed_detid);
  column(kClusters, "energy_gev", clusters.energy);
  column(kClusters, "x_cm", clusters.position[0]);
  column(kClusters, "y_cm", clusters.position[1]);
  column(kClusters, "z_cm", clusters.position[2]);
  column(kClusters, "eta", clusters.eta);
  column(kClusters, "phi_rad", clusters.phi);
  column(kClusters, "depth", clusters.depth);
  column(kClusters, "time_ns", clusters.time);
  column(kClusters, "n_hits", clusters.n_hits);

  column(kFractions, "detid", work.fractions.detid);
  column(kFractions, "fraction", work.fractions.fraction);
}

std::size_t map_size(const Model& model) { return static_cast<std::size_t>(model.n_cells + 31) / 32 * 32; }

void lay_out(compute::Layout& layout, Workspace& work, std::size_t events, std::size_t hits) {
  layout.take(events, work.sizes);
  layout.take(events * map_size(work.model), work.cell_maps);
  layout.take(2 * hits, work.scratch[1]);
  layout.take_sums(events, work.cluster_rows, work.events.n_clusters);
  layout.take_sums(events, work.fraction_rows, work.events.n_fractions);

  const auto take = [&](auto*&... lists) { layout.take(hits, lists...); };
  const auto take_axes = [&](float*(&axes)[3]) { take(axes[0], axes[1], axes[2]); };
  RechitList& rechits = work.rechits;
  take(work.scratch[0], work.topos);
  take(rechits.reading, rechits.cell, rechits.energy, rechits.neighbours, rechits.role, rechits.label, rechits.member);

  MemberList& members = work.members;
  take(members.cell, members.detid, members.energy, members.time, members.noise, members.weight, members.top_pull,
       members.other_pulls);
  take_axes(members.position);

  Mixture& mixture = work.mixture;
  take(mixture.rechit, mixture.topo, mixture.seed_weight, mixture.energy, mixture.amplitude);
  take_axes(mixture.home);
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

class ParticleFlowClustering : public compute::Algorithm {
 public:
  ParticleFlowClustering(const Calorimeter& calorimeter, const Settings& settings, compute::Device& device)
      : target_(device.target()), upload_(device) {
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
    constant_.model = {static_cast<int>(cells.size()),
                       upload_(cells),
                       upload_(directions),
                       upload_(neighbours),
                       upload_(cell_of_slot),
                       upload_(noise_of_slot),
                       static_cast<float>(1 / (std::sqrt(kTwoLnTwo) * settings.number("sigma_cm"))),
                       static_cast<float>(settings.number("tolerance")),
                       static_cast<int>(settings.integer("max_iterations")),
                       static_cast<int>(settings.integer("limits.fractions_per_hit")),
                       settings.flag("merge_depths")};
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kClusterRow = 40;
    constexpr std::size_t kSliceScale = 4;
    const auto fractions = static_cast<std::size_t>(constant_.model.most_fractions_per_hit);
    return compute::footprint_of(constant_, lay_out, {0, 48, 12 + kClusterRow + 8 * fractions, kSliceScale});
  }

  [[nodiscard]] bool counts_first() const override { return true; }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    Workspace work = constant_;
    work.input = {slice.n_events, slice.event_offsets, slice.input<int>(0), slice.input<float>(1),
                  slice.input<float>(2)};
    for_each_column(work, slice.room_for(slice.n_events));
    compute::Layout layout(scratch);
    lay_out(layout, work, slice.n_events, slice.n_hits);
    work.cluster_rows.total = slice.row_counts + kClusters;
    work.fraction_rows.total = slice.row_counts + kFractions;
    slice.remember(work);
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work, Phase::find); });
  }

  void write_counted(compute::Stream& stream, compute::Slice& slice, std::span<const int> row_counts) const override {
    auto work = slice.recall<Workspace>();
    for_each_column(work, slice.room_for(slice.n_events, row_counts[kClusters], row_counts[kFractions]));
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work, Phase::write); });
  }

 private:
  compute::Target target_;
  compute::Uploads upload_;
  Workspace constant_{};
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}},
                                 {{"clusters", {}}, {"events", "n_clusters", "", true}},
                                 {{"fractions", {}}, {"clusters", "n_hits", ""}}};
  Workspace unused{};
  for_each_column(unused, compute::declare_in(tables));
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  return std::make_unique<ParticleFlowClustering>(build_calorimeter(conditions), conditions.settings, device);
}

}  // namespace hitweave::pf
