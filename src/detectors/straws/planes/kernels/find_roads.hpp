#pragma once

#include <cstdint>

#include "detectors/straws/planes/kernels/clusters.hpp"
#include "detectors/straws/planes/kernels/line.hpp"
#include "hitweave/status.hpp"

namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE {

/// Draws a line through every choice of one cluster in each module of the basis, and scores it by the clusters that it
/// meets in the others. Each cluster of the basis names its best line, and those become roads.
struct FindRoads {
  static constexpr const char* kName = "FindRoads";
  static constexpr int kThreads = 16;
  struct Shared {
    int first[kMaxPlanes], count[kMaxPlanes];  // of each module's clusters
    int choice[kMostRoads + kLanes];

    [[nodiscard]] HITWEAVE_FN Floats of_cluster(const float* column, int module, Ints cluster) const {
      return look_up(column + first[module], count[module], cluster);
    }
  };
  Workspace work;
  int pass;

  /// The lines of some choices. A choice numbers the clusters of the basis like the digits of a number.
  struct Lines {
    Ints cluster[kParameters];
    Floats variance[kParameters];
    Floats layers = 0.0F, slope2;
    LineOf<Floats> line;

    HITWEAVE_FN Lines(const Workspace& work, const Shared& shared, const Basis& basis, Ints choice) {
      const Model& model = *work.model;
      const auto of_cluster = [&](const float* column, int i) {
        return shared.of_cluster(column, basis.module[i], cluster[i]);
      };
      Floats u[kParameters];
      HITWEAVE_UNROLLED
      for (int i = 0; i < kParameters; ++i) {
        const GridIndex digits(choice, i < model.n_parameters ? shared.count[basis.module[i]] : 1);
        choice = digits.row;
        cluster[i] = digits.column;
        u[i] = of_cluster(work.clusters.u, i);
        if (i < model.n_parameters) layers += of_cluster(work.clusters.layers, i);
      }
      line = line_through(model, basis, u);
      slope2 = slope_squared(line);
      HITWEAVE_UNROLLED
      for (int i = 0; i < kParameters; ++i)
        variance[i] = fused(of_cluster(work.clusters.sway, i), slope2, of_cluster(work.clusters.firm, i));
    }
  };

  /// The two radii of a doublet tell the slope, whichever sides they are on. This is how badly a line's agrees.
  template <class OfCluster>
  [[nodiscard]] HITWEAVE_FN Floats doublet_chi2(const Module& module, const Passage<Floats>& passage,
                                                Floats slope_variance, OfCluster of_cluster) const {
    constexpr float kMostChi2 = 16;  // one of the two may be another track's
    const Floats radii = of_cluster(work.clusters.radii);
    const Floats excess = of_cluster(work.clusters.excess);
    const Floats secant = passage.secant();
    const Floats apart = abs(less_product(of_cluster(work.clusters.stagger), module.gap, passage.slope));
    const Floats miss = min(abs(less_product(apart, radii, secant)), abs(less_product(apart, excess, secant)));
    const Floats variance = fused(square(module.gap), slope_variance, 2.0F * square(module.sigma * secant));
    return select(radii > 0.0F, min(square(miss) / variance, kMostChi2), 0.0F);
  }

  /// In layers with a hit, less a little for how far off those are. It is 0 for a line that has too few.
  [[nodiscard]] HITWEAVE_FN Floats score_of(const Shared& shared, const Basis& basis, const Lines& lines,
                                            Mask live) const {
    constexpr float kMostChi2 = 16;
    constexpr float kLayersPerChi2 = 1.0F / 12;
    constexpr float kFarCm = 1e9F;
    const Model& model = *work.model;
    const Clusters& clusters = work.clusters;
    const float needed = to_float(model.cuts.min_layers);
    const Floats slope_variance = square(basis.slope_error) * max(max(lines.variance[0], lines.variance[1]),
                                                                  max(lines.variance[2], lines.variance[3]));
    live = live && lines.slope2 < square(model.cuts.max_slope);
    Floats layers = lines.layers;
    Floats chi2 = 0.0F;
    int to_come = basis.layers_of_others;
    for (int i = 0; i < basis.n_others; ++i) {
      if (!any(live && layers + to_float(to_come) >= needed)) return 0.0F;
      const int index = basis.other[i];
      const Module& module = model.modules[index];
      to_come -= module.end_layer - module.first_layer;
      if (shared.count[index] == 0) continue;
      const Passage<Floats> passage(module.middle, lines.line);
      Floats miss = kFarCm;
      Ints nearest = 0;
      for (int own = 0; own < shared.count[index]; ++own) {
        const Floats off = abs(passage.u - clusters.u[shared.first[index] + own]);
        nearest = select(off < miss, Ints(own), nearest);
        miss = min(off, miss);
      }
      const auto of_nearest = [&](const float* column) { return shared.of_cluster(column, index, nearest); };
      Floats variance = fused(of_nearest(clusters.sway), lines.slope2, of_nearest(clusters.firm));
      HITWEAVE_UNROLLED
      for (int j = 0; j < kParameters; ++j) add_product(variance, square(basis.share[index][j]), lines.variance[j]);
      const Floats own_chi2 = square(miss) / variance;
      const Mask meets = own_chi2 < kMostChi2;
      if (!any(meets && live)) continue;
      layers += select(meets, of_nearest(clusters.layers), 0.0F);
      chi2 += select(meets, own_chi2 + doublet_chi2(module, passage, slope_variance, of_nearest), 0.0F);
    }
    live = live && layers >= needed;
    if (!any(live)) return 0.0F;
    HITWEAVE_UNROLLED
    for (int i = 0; i < kParameters; ++i) {
      if (i >= model.n_parameters) break;
      const Module& own = model.modules[basis.module[i]];
      chi2 += doublet_chi2(own, Passage<Floats>(own.middle, lines.line), slope_variance, [&](const float* column) {
        return shared.of_cluster(column, basis.module[i], lines.cluster[i]);
      });
    }
    return select(live, max(less_product(layers, kLayersPerChi2, chi2), 1.0F), 0.0F);
  }

  HITWEAVE_FN static int choice_in(std::uint64_t claim) { return static_cast<int>(~static_cast<std::uint32_t>(claim)); }

  /// Lists the choices that have won a cluster, each once.
  template <class Team>
  HITWEAVE_FN int list_winners(const Team& team, Shared& shared, const Basis& basis, int room) const {
    int total = 0;
    for (int i = 0; i < work.model->n_parameters; ++i) {
      const std::uint64_t* claims = work.clusters.claim + shared.first[basis.module[i]];
      const auto is_new = [&](int cluster) {
        int choice = choice_in(claims[cluster]);
        bool is_first = claims[cluster] != 0;
        for (int j = 0; j < i && is_first; ++j) {
          const int count = shared.count[basis.module[j]];
          is_first = work.clusters.claim[shared.first[basis.module[j]] + choice % count] != claims[cluster];
          choice /= count;
        }
        return is_first;
      };
      const int before = total;
      total += team.compact(shared.count[basis.module[i]], is_new, [&](int cluster, int place) {
        if (before + place < room) shared.choice[before + place] = choice_in(claims[cluster]);
      });
    }
    return min(total, room);
  }

  template <class Team>
  HITWEAVE_FN void make_roads(const Team& team, const Shared& shared, const Basis& basis, int event, int count) const {
    EventState& state = work.states[event];
    // Events take their places in the list as they come. A fit does not depend on its neighbours.
    team.once([&] {
      state.roads = count;
      state.first_road = atomic_add(work.counts->pass[pass].roads, count);
    });
    team.for_lanes(count, [&](Ints items, Mask live) {
      const Lines lines(work, shared, basis, select(live, load(shared.choice + first_lane(items)), Ints(0)));
      for_each_lane(live, [&](int lane) {
        Road& road = work.roads[state.first_road + first_lane(items) + lane];
        road.event = event;
        HITWEAVE_UNROLLED
        for (int i = 0; i < kParameters; ++i) {
          road.line.at[i] = lane_of(lines.line.at[i], lane);
          road.variance[i] = lane_of(lines.variance[i], lane);
        }
      });
    });
  }

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int index) const {
    const Model& model = *work.model;
    const Basis& basis = basis_of(model, pass);
    const Event event(work, index);
    const int layers_with_hits = static_cast<int>(team.sum(model.n_modules, [&](int module) {
      const ClusterMaker made(work, event, model.modules[module]);
      shared.first[module] = event.offset + event.first_hit[model.modules[module].first_layer];
      shared.count[module] = made.count;
      return count_bits(made.layers_with_hits);
    }));
    std::int64_t choices = 1;
    for (int i = 0; i < model.n_parameters; ++i) choices *= shared.count[basis.module[i]];
    const bool is_too_complex = choices > kMostChoices;
    const bool is_done = is_too_complex || layers_with_hits < model.cuts.min_layers;
    team.once([&] {
      if (pass == 0) event.state.free_hits = event.n_hits;
      if (is_done) event.state.free_hits = 0;
      if (is_too_complex) work.events.status[index] |= status::kTooComplex;
      event.state.roads = 0;
    });
    if (is_done) return;

    team.for_lanes(static_cast<int>(choices), [&](Ints items, Mask live) {
      const Lines lines(work, shared, basis, select(live, items, Ints(0)));
      const Floats score = score_of(shared, basis, lines, live);
      for_each_lane(score > 0.0F, [&](int lane) {
        const std::uint64_t claim =
            std::uint64_t{bits_of(lane_of(score, lane))} << 32 | ~static_cast<std::uint32_t>(first_lane(items) + lane);
        HITWEAVE_UNROLLED
        for (int i = 0; i < kParameters; ++i) {
          if (i < model.n_parameters)
            atomic_max(work.clusters.claim[shared.first[basis.module[i]] + lane_of(lines.cluster[i], lane)], claim);
        }
      });
    });
    const int room = min(event.n_hits / kHitsPerRoad + kSpareRoads, kMostRoads);
    make_roads(team, shared, basis, index, list_winners(team, shared, basis, room));
  }
};

}  // namespace hitweave::straws::planes::inline HITWEAVE_TARGET_NAMESPACE
