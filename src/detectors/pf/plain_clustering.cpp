#include "detectors/pf/plain_clustering.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>
#include <utility>

namespace hitweave::pf {
namespace {

using Position = std::array<double, 3>;

struct Hit {
  const Channel* cell = nullptr;
  double energy = 0, time = 0;
  std::vector<Hit*> sides, around;
  bool is_seed = false, is_vetoed = false, is_taken = false;

  [[nodiscard]] Position position() const { return {cell->position[0], cell->position[1], cell->position[2]}; }
};

struct Share {
  const Hit* hit;
  double fraction;

  [[nodiscard]] double energy() const { return fraction * hit->energy; }
  [[nodiscard]] double weight() const {
    return fraction < kLeastFractionInPosition ? 0 : std::max(0.0, std::log(energy() / hit->cell->noise));
  }
};

struct Cluster {
  const Hit* seed;
  std::vector<Share> shares;
  double energy = 0;
  Position position = {};

  void update(bool from_all_hits) {
    energy = 0;
    Position sum{};
    double total = 0;
    for (const Share& share : shares) {
      energy += share.energy();
      if (!from_all_hits && share.hit != seed && std::ranges::count(seed->sides, share.hit) == 0) continue;
      const double weight = share.weight();
      total += weight;
      for (int axis = 0; axis < 3; ++axis) sum.at(axis) += weight * share.hit->position().at(axis);
    }
    position = total > 0 ? Position{sum[0] / total, sum[1] / total, sum[2] / total} : seed->position();
  }
};

/// In eta and in phi.
std::array<double, 2> separation(const Position& a, const Position& b) {
  const auto eta = [](const Position& own) { return std::asinh(own[2] / std::hypot(own[0], own[1])); };
  return {eta(a) - eta(b), std::remainder(std::atan2(a[1], a[0]) - std::atan2(b[1], b[0]), 2 * std::numbers::pi)};
}

/// By their places among the channels.
std::map<int, Hit> pf_rechits(const Calorimeter& calorimeter, std::span<const PlainHit> event) {
  std::map<int, Hit> hits;
  for (const PlainHit& row : event) {
    const int place = calorimeter.places.of(address_of(row.detid));
    if (place < 0) continue;
    const Channel& cell = calorimeter.channels[place];
    if (cell.is_masked || !(row.energy >= cell.noise && row.energy < kMostEnergyGev)) continue;
    const double time = row.time > kNoTime && row.time < kLatestTimeNs ? row.time : kNoTime;
    Hit& hit = hits[place];
    if (std::pair<double, double>(row.energy, time) > std::pair(hit.energy, hit.time))
      hit = {&cell, row.energy, time, {}, {}};
  }
  for (auto& [place, hit] : hits) {
    for (int i = 0; i < kNeighbours; ++i) {
      const auto other = hits.find(hit.cell->neighbours.at(i));
      if (other == hits.end()) continue;
      hit.around.push_back(&other->second);
      if (i < kSides) hit.sides.push_back(&other->second);
    }
  }
  return hits;
}

/// The most energetic first.
std::vector<Hit*> find_seeds(std::map<int, Hit>& hits) {
  std::vector<Hit*> order;
  order.reserve(hits.size());
  for (auto& [place, hit] : hits) order.push_back(&hit);
  std::ranges::sort(order, {}, [](const Hit* hit) { return std::pair(-hit->energy, hit->cell->detid); });
  for (Hit* hit : order) {
    hit->is_seed = hit->energy >= hit->cell->seed && !hit->is_vetoed &&
                   std::ranges::none_of(hit->sides, [&](const Hit* other) { return other->energy > hit->energy; });
    if (!hit->is_seed) continue;
    for (Hit* other : hit->sides) {
      const auto [eta, phi] = separation(hit->position(), other->position());
      if (std::min(std::abs(eta), std::abs(phi)) <= 0.01 && std::ranges::count(other->sides, hit) > 0)
        other->is_vetoed = true;
    }
  }
  std::erase_if(order, [](const Hit* hit) { return !hit->is_seed; });
  return order;
}

std::vector<Hit*> flood_from(Hit* seed) {
  std::vector<Hit*> topo{seed};
  seed->is_taken = true;
  for (std::size_t next = 0; next < topo.size(); ++next) {
    for (Hit* other : topo[next]->around) {
      if (!std::exchange(other->is_taken, true)) topo.push_back(other);
    }
  }
  return topo;
}

std::vector<Cluster> share_energy(const std::vector<Hit*>& topo, const Settings& settings) {
  std::vector<Cluster> clusters;
  for (const Hit* hit : topo) {
    if (hit->is_seed) clusters.emplace_back(Cluster{hit, {{hit, 1}}}).update(true);
  }
  const std::size_t count = clusters.size();
  const double sigma = settings.number("sigma_cm");
  const double tolerance = settings.number("tolerance") * std::pow(std::max<std::size_t>(count - 1, 1), 2);
  std::vector<double> squared_sigmas(count);
  std::vector<double> deposits(count);
  for (std::int64_t left = settings.integer("max_iterations"); left > 0; --left) {
    for (Cluster& cluster : clusters) cluster.shares.resize(1);
    for (const Hit* hit : topo) {
      if (hit->is_seed) continue;
      double total = 0;
      for (std::size_t i = 0; i < count; ++i) {
        squared_sigmas[i] = 0;
        for (int axis = 0; axis < 3; ++axis)
          squared_sigmas[i] += std::pow((clusters[i].position.at(axis) - hit->position().at(axis)) / sigma, 2);
        deposits[i] = clusters[i].energy / hit->cell->noise * std::exp(-squared_sigmas[i] / 2);
        total += deposits[i];
      }
      for (std::size_t i = 0; i < count && total > kLeastTotalDeposit; ++i) {
        if (squared_sigmas[i] < kMostSquaredSigmas || deposits[i] / total > kRescueFraction)
          clusters[i].shares.push_back({hit, deposits[i] / total});
      }
    }
    double largest_move = 0;
    for (Cluster& cluster : clusters) {
      const Position before = cluster.position;
      cluster.update(count == 1);
      const auto [eta, phi] = separation(before, cluster.position);
      largest_move = std::max(largest_move, std::hypot(eta, phi));
    }
    if (largest_move <= tolerance) break;
  }
  for (Cluster& cluster : clusters) {
    std::erase_if(cluster.shares, [](const Share& share) { return share.fraction <= kLeastFractionKept; });
    cluster.update(count == 1);
  }
  return clusters;
}

std::array<double, 2> widths_of(const Cluster& cluster) {
  std::array<double, 2> widths{};
  for (const Share& share : cluster.shares) {
    const std::array<double, 2> off = separation(share.hit->position(), cluster.position);
    for (int i = 0; i < 2; ++i) widths.at(i) += share.energy() * std::abs(off.at(i)) / cluster.energy;
  }
  return {std::max(widths[0], kLeastShowerWidth), std::max(widths[1], kLeastShowerWidth)};
}

std::vector<Cluster> merge_depths(const std::vector<Cluster>& clusters) {
  std::vector<std::array<double, 2>> widths(clusters.size());
  std::ranges::transform(clusters, widths.begin(), widths_of);
  std::vector<std::size_t> parent(clusters.size());
  for (std::size_t deep = 0; deep < clusters.size(); ++deep) {
    std::tuple best(HUGE_VAL, 0.0, 0.0, 0);
    parent[deep] = deep;
    for (std::size_t shallow = 0; shallow < clusters.size(); ++shallow) {
      const int gap = clusters[deep].seed->cell->address.depth - clusters[shallow].seed->cell->address.depth;
      if (gap <= 0) continue;
      std::array<double, 2> chi2 = separation(clusters[deep].position, clusters[shallow].position);
      for (int i = 0; i < 2; ++i)
        chi2.at(i) = std::pow(chi2.at(i), 2) / (std::pow(widths[deep].at(i), 2) + std::pow(widths[shallow].at(i), 2));
      const double sum = chi2[0] + chi2[1];
      const decltype(best) link(gap, std::abs(sum - std::get<1>(best)) < kSameLinkChi2 ? std::get<1>(best) : sum,
                                -clusters[shallow].energy, clusters[shallow].seed->cell->detid);
      if (std::max(chi2[0], chi2[1]) >= kMostLinkChi2 || link >= best) continue;
      best = link;
      parent[deep] = shallow;
    }
  }
  std::map<std::size_t, Cluster> families;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    std::size_t root = i;
    while (parent[root] != root) root = parent[root];
    const auto [entry, is_first] = families.emplace(root, clusters[i]);
    if (is_first) continue;
    Cluster& family = entry->second;
    family.seed = std::ranges::min(family.seed, clusters[i].seed, {},
                                   [](const Hit* seed) { return std::pair(-seed->energy, seed->cell->detid); });
    family.shares.insert(family.shares.end(), clusters[i].shares.begin(), clusters[i].shares.end());
    family.update(true);
  }
  std::vector<Cluster> merged;
  merged.reserve(families.size());
  for (auto& [root, family] : families) merged.push_back(std::move(family));
  return merged;
}

PlainCluster described(const Cluster& cluster) {
  const int seed_depth = cluster.seed->cell->address.depth;
  PlainCluster plain{cluster.seed->cell->detid, cluster.energy, cluster.position, 0, 0, {}};
  double weight = 0;
  double time_weight = 0;
  for (const Share& share : cluster.shares) {
    const Hit& hit = *share.hit;
    const double timing = hit.time > kNoTime ? share.energy() * hit.energy : 0;
    weight += share.weight();
    time_weight += timing;
    plain.depth += share.weight() * (hit.cell->address.depth - seed_depth);
    plain.time += timing * hit.time;
    plain.fractions.push_back({hit.cell->detid, share.fraction});
  }
  plain.depth = seed_depth + (weight > 0 ? plain.depth / weight : 0);
  plain.time = time_weight > 0 ? plain.time / time_weight : kNoTime;
  return plain;
}

}  // namespace

std::vector<PlainCluster> cluster_plainly(const Calorimeter& calorimeter, const Settings& settings,
                                          std::span<const PlainHit> event) {
  std::map<int, Hit> hits = pf_rechits(calorimeter, event);
  std::vector<Cluster> clusters;
  for (Hit* seed : find_seeds(hits)) {
    if (!seed->is_taken) std::ranges::move(share_energy(flood_from(seed), settings), std::back_inserter(clusters));
  }
  if (settings.flag("merge_depths")) clusters = merge_depths(clusters);
  std::vector<PlainCluster> result(clusters.size());
  std::ranges::transform(clusters, result.begin(), described);
  return result;
}

}  // namespace hitweave::pf
