#include "pf/algorithm.hpp"

#include <cmath>
#include <limits>

#include "compute/dispatch.hpp"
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

/// Calls `take(pointers...)` for all buffers that have an entry for each row of the input.
template <class Take>
void for_each_list(Workspace& work, Take take) {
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
      : target_(device.target()) {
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
    const auto upload = [&]<class T>(const std::vector<T>& values) {
      return reinterpret_cast<const T*>(
          held_.emplace_back(device.upload(values.data(), values.size() * sizeof(T))).get());
    };
    constexpr double kTwoLnTwo = 1.3862943611198906;
    model_ = {static_cast<int>(cells.size()),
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

  [[nodiscard]] compute::Footprint footprint() const override {
    Workspace unused{};
    unused.model = model_;
    // The input, the wider scratch list, a cluster's row, and the fractions.
    std::size_t per_hit = 12 + 8 + 40 + 8 * static_cast<std::size_t>(model_.most_fractions_per_hit);
    for_each_list(unused, [&]<class... T>(T*&... /*lists*/) { per_hit += (sizeof(T) + ...); });
    return {64 << 10, 80 + 2 * map_size(), per_hit};
  }

  [[nodiscard]] bool counts_first() const override { return true; }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    const std::size_t events = slice.n_events;
    const std::size_t hits = slice.n_hits;
    const auto floats = [&](std::size_t column) {
      return column < slice.columns.size() ? static_cast<const float*>(slice.columns[column].data) : nullptr;
    };
    Workspace work{};
    work.model = model_;
    work.input = {slice.n_events, slice.event_offsets, static_cast<const int*>(slice.columns[0].data), floats(1),
                  floats(2)};
    work.sizes = scratch.take<EventSizes>(events);
    work.cell_maps = scratch.take<std::uint16_t>(events * map_size());
    work.scratch[1] = scratch.take<int>(2 * hits);
    for_each_list(work, [&]<class... T>(T*&... lists) { ((lists = scratch.take<T>(hits)), ...); });
    for_each_column(work, [&]<class T>(std::size_t table, const char* name, T*& values) {
      if (table == kEvents) values = slice.output<T>(table, name, events);
    });
    const auto rows_of = [&](std::size_t table, int* sizes) {
      return compute::PrefixSums{slice.n_events, sizes, scratch.take<int>(events), slice.row_counts + table,
                                 scratch.take<int>(events / compute::kPrefixTile + 1)};
    };
    work.cluster_rows = rows_of(kClusters, work.events.n_clusters);
    work.fraction_rows = rows_of(kFractions, work.events.n_fractions);
    slice.remember(work);
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work, Phase::find); });
  }

  void write_counted(compute::Stream& stream, compute::Slice& slice, std::span<const int> row_counts) const override {
    auto work = slice.recall<Workspace>();
    for_each_column(work, [&]<class T>(std::size_t table, const char* name, T*& values) {
      if (table != kEvents) values = slice.output<T>(table, name, row_counts[table]);
    });
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work, Phase::write); });
  }

 private:
  [[nodiscard]] std::size_t map_size() const { return static_cast<std::size_t>(model_.n_cells + 31) / 32 * 32; }

  compute::Target target_;
  std::vector<compute::DeviceMemory> held_;
  Model model_{};
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}},
                                 {{"clusters", {}}, {"events", "n_clusters", "", true}},
                                 {{"fractions", {}}, {"clusters", "n_hits", ""}}};
  Workspace unused{};
  for_each_column(unused, [&]<class T>(std::size_t table, const char* name, T*& /*values*/) {
    tables[table].columns.columns.emplace_back(name, type_of<T>());
  });
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  return std::make_unique<ParticleFlowClustering>(build_calorimeter(conditions), conditions.settings, device);
}

}  // namespace hitweave::pf
