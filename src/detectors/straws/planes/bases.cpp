#include "detectors/straws/planes/bases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>

namespace hitweave::straws::planes {
namespace {

using Slopes = std::array<double, kParameters>;
using Square = std::array<Slopes, kParameters>;

/// How a coordinate in a plane changes with each parameter of a track near the z axis.
Slopes slopes_of(const Plane& plane, const Axis& axis) {
  const double z = plane.normal.origin / plane.normal.z;
  const double x = axis.x - axis.z * plane.normal.x / plane.normal.z;
  const double y = axis.y - axis.z * plane.normal.y / plane.normal.z;
  return {x, y, z * x, z * y};
}

/// By Gauss and Jordan. Nothing if the rows depend on each other. Eigen's sums would round differently on each
/// instruction set, and these numbers go into the kernels.
std::optional<Square> inverse_of(Square rows) {
  constexpr double kLeastPivot = 1e-7;
  Square inverse{};
  for (int i = 0; i < kParameters; ++i) inverse[i][i] = 1;
  for (int i = 0; i < kParameters; ++i) {
    const auto pivot =
        std::ranges::max_element(rows.begin() + i, rows.end(), {}, [&](const Slopes& row) { return std::abs(row[i]); });
    if (std::abs((*pivot)[i]) < kLeastPivot) return std::nullopt;
    std::swap(inverse[i], inverse[pivot - rows.begin()]);
    std::swap(rows[i], *pivot);
    for (int other = 0; other < kParameters; ++other) {
      const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
      for (int j = 0; j < kParameters; ++j) {
        rows[other][j] -= factor * rows[i][j];
        inverse[other][j] -= factor * inverse[i][j];
      }
    }
  }
  for (int i = 0; i < kParameters; ++i) {
    for (double& value : inverse[i]) value /= rows[i][i];
  }
  return inverse;
}

Slopes product(const Slopes& row, const Square& matrix) {
  Slopes result{};
  for (int i = 0; i < kParameters; ++i) {
    for (int j = 0; j < kParameters; ++j) result[j] += row[i] * matrix[i][j];
  }
  return result;
}

/// A projection has y and ty fixed, as if two more planes had measured them.
constexpr std::array<Slopes, 2> kFixedInProjection{{{0, 1, 0, 0}, {0, 0, 0, 1}}};

/// A drift radius fits two sides of its wire, so each layer needs the others to tell which.
void refuse_unless_each_is_checked(const Geometry& geometry, const Model& model) {
  constexpr double kMostLeverage = 0.99;
  if (model.n_layers <= model.n_parameters) {
    throw InputError(
        fmt::format("{} has {} layers that are not masked. A line has {} parameters here, and one more layer "
                    "must tell left from right",
                    geometry.name, model.n_layers, model.n_parameters));
  }
  Square information{};
  const auto add = [&](const Slopes& row) {
    for (int i = 0; i < kParameters * kParameters; ++i)
      information[i / kParameters][i % kParameters] += row[i / kParameters] * row[i % kParameters];
  };
  for (int i = 0; i < model.n_layers; ++i) add(slopes_of(model.layers[i], model.layers[i].across));
  if (geometry.is_projection) std::ranges::for_each(kFixedInProjection, add);
  const std::optional<Square> covariance = inverse_of(information);
  const std::string remedy = "Wires in each of two directions must stand in three layers or more, at different depths";
  if (!covariance)
    throw InputError(fmt::format("the layers of {} cannot fix a track's slope. {}", geometry.name, remedy));
  for (int i = 0; i < model.n_layers; ++i) {
    const Slopes own = slopes_of(model.layers[i], model.layers[i].across);
    const Slopes gain = product(own, *covariance);
    if (std::inner_product(own.begin(), own.end(), gain.begin(), 0.0) < kMostLeverage) continue;
    throw InputError(
        fmt::format("{} cannot fix a track: no other layer checks layer {}, so left and right stay open. {}",
                    geometry.name, geometry.layers[i].label, remedy));
  }
}

Axis between(const Axis& a, const Axis& b) {
  return {(a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2, (a.origin + b.origin) / 2};
}

void add_modules(const Geometry& geometry, const std::vector<double>& sigmas, bool joins_layers, Model& model) {
  constexpr double kWidestGap = 3;  // radii
  constexpr double kMostTurnRad = 0.01;
  model.n_modules = 0;
  for (int first = 0, last = 0; first < model.n_layers; first = ++last) {
    const WirePlane& front = geometry.layers[first];
    const auto turn_to = [&](int other) {
      return math::length(math::plus(geometry.layers[other].across, -1, front.across));
    };
    const auto gap_to = [&](int other) {
      return std::abs(model.layers[other].normal.origin - model.layers[first].normal.origin);
    };
    if (joins_layers && first + 1 < model.n_layers && turn_to(first + 1) < kMostTurnRad &&
        gap_to(first + 1) < kWidestGap * front.radius && model.layers[first].kind == model.layers[first + 1].kind)
      ++last;
    const Layer& a = model.layers[first];
    const Layer& b = model.layers[last];
    double lean = turn_to(last) / 2;
    for (const Wire& wire : front.wires) lean = std::max(lean, std::abs(wire.lean));
    const double leaning = lean * (front.wires.front().v_high - front.wires.front().v_low) / 4;
    model.modules[model.n_modules++] = {
        .middle = {between(a.across, b.across), between(a.along, b.along), between(a.normal, b.normal),
                   a.is_tilted || b.is_tilted},
        .first_layer = first,
        .end_layer = last + 1,
        .radius = a.radius,
        .gap = gap_to(last),
        .sigma = static_cast<float>(std::sqrt(sigmas[first] * sigmas[first] + leaning * leaning)),
        .widest = 2 * a.radius + (2 * a.radius + gap_to(last)) * model.cuts.max_slope};
  }
}

/// `chosen` has a bit for each of its modules.
std::optional<Basis> basis_of(const Model& model, std::uint64_t chosen) {
  Basis basis{};
  Square rows{Slopes{}, Slopes{}, kFixedInProjection[0], kFixedInProjection[1]};
  for (int module = 0, i = 0; module < model.n_modules; ++module) {
    if ((chosen >> module & 1) == 0) {
      basis.other[basis.n_others++] = module;
      basis.layers_of_others += model.modules[module].end_layer - model.modules[module].first_layer;
      continue;
    }
    const Plane& plane = model.modules[module].middle;
    std::fill(basis.module + i, basis.module + kParameters, module);
    basis.u_of_axis[i] = plane.across.z * plane.normal.origin / plane.normal.z;
    rows[i++] = slopes_of(plane, plane.across);
  }
  std::optional<Square> inverse = inverse_of(rows);
  if (!inverse) return std::nullopt;
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const auto size_of = [](const Slopes& own) {
    return std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
  };
  for (int i = 0; i < kParameters; ++i) {
    std::fill((*inverse)[i].begin() + model.n_parameters, (*inverse)[i].end(), 0.0);
    std::ranges::transform((*inverse)[i], basis.inverse[i], narrow);
  }
  for (int index = 0; index < model.n_modules; ++index) {
    const Module& module = model.modules[index];
    const Plane& plane = module.middle;
    const Slopes across = slopes_of(plane, plane.across);
    const Slopes share = product(across, *inverse);
    std::ranges::transform(share, basis.share[index], narrow);
    std::fill(basis.spread + module.first_layer, basis.spread + module.end_layer,
              narrow(std::max(size_of(share), 1.0)));
    basis.along_spread =
        std::max(basis.along_spread, narrow(size_of(product(slopes_of(plane, plane.along), *inverse))));
    if ((chosen >> index & 1) != 0)
      basis.slope_error =
          std::max(basis.slope_error, narrow(size_of(product({0, 0, across[kX], across[kY]}, *inverse))));
  }
  constexpr float kAnywhere = 1e6F;
  if (model.n_parameters < kParameters) basis.along_spread = kAnywhere;
  return basis;
}

/// The sets of `least` to `most` of some modules, a bit for each.
std::vector<std::uint64_t> subsets(const std::vector<int>& modules, int least, int most) {
  std::vector<std::uint64_t> sets;
  for (unsigned bits = 0; bits < 1U << modules.size(); ++bits) {
    if (std::popcount(bits) < least || std::popcount(bits) > most) continue;
    std::uint64_t& set = sets.emplace_back(0);
    for (std::size_t i = 0; i < modules.size(); ++i) set |= std::uint64_t{bits >> i & 1} << modules[i];
  }
  return sets;
}

void add_bases(Model& model) {
  constexpr int kMostModules = 16;                                         // to choose from
  static constexpr std::array kChanceOfLoss{1.0, 0.05, 0.0025, 0.000125};  // of so many given modules
  constexpr double kMostSpread = 30;
  std::vector<int> modules(std::min(model.n_modules, kMostModules));
  for (int i = 0; i < std::ssize(modules); ++i)
    modules[i] = i * (model.n_modules - 1) / std::max(static_cast<int>(modules.size()) - 1, 1);
  struct Option {
    std::uint64_t modules;
    double variance;  // of its predictions, in all layers together
  };
  std::vector<Option> options;
  for (const std::uint64_t chosen : subsets(modules, model.n_parameters, model.n_parameters)) {
    const std::optional<Basis> basis = basis_of(model, chosen);
    if (!basis || std::ranges::max(basis->spread) > kMostSpread) continue;
    options.push_back({chosen, std::inner_product(basis->spread, basis->spread + model.n_layers, basis->spread, 0.0)});
  }
  std::vector<std::uint64_t> losses = subsets(modules, 0, kChanceOfLoss.size() - 1);
  for (model.n_bases = 0; model.n_bases < kMaxBases && !options.empty();) {
    const auto worth = [&](const Option& option) {
      double chance = 0;
      for (const std::uint64_t missing : losses) {
        if ((missing & option.modules) == 0) chance += kChanceOfLoss.at(std::popcount(missing));
      }
      return chance / option.variance;
    };
    std::vector<double> worths(options.size());
    std::ranges::transform(options, worths.begin(), worth);
    const auto best = std::ranges::max_element(worths);
    if (*best == 0) return;
    const std::uint64_t chosen = options[best - worths.begin()].modules;
    model.bases[model.n_bases++] = basis_of(model, chosen).value();
    std::erase_if(losses, [&](std::uint64_t missing) { return (missing & chosen) == 0; });
  }
}

}  // namespace

Plane plane_for_kernels(const WirePlane& layer) {
  constexpr double kLeastTilt = 1e-6;
  const auto axis = [](const Vector3& own, double origin) {
    return Axis{static_cast<float>(own[0]), static_cast<float>(own[1]), static_cast<float>(own[2]),
                static_cast<float>(origin)};
  };
  return {axis(layer.across, 0), axis(layer.along, math::dot(layer.along, layer.centre)),
          axis(layer.normal, math::dot(layer.normal, layer.centre)),
          std::abs(layer.normal[0]) + std::abs(layer.normal[1]) > kLeastTilt};
}

void add_search(const Geometry& geometry, const std::vector<double>& sigma_of_layer, Model& model) {
  // The two hits of a double layer can be compared only if the slope is known well enough to bridge their gap.
  constexpr double kMostSlopeErrorPerGap = 0.5;
  refuse_unless_each_is_checked(geometry, model);
  for (const bool joins_layers : {true, false}) {
    add_modules(geometry, sigma_of_layer, joins_layers, model);
    add_bases(model);
    const float gap = std::ranges::max(std::span(model.modules, model.n_modules), {}, &Module::gap).gap;
    if (model.n_bases > 0 && model.bases[0].slope_error * gap < kMostSlopeErrorPerGap) return;
  }
  throw InputError(
      fmt::format("{} cannot fix a track: its layers are too close, or their wires too nearly parallel, for "
                  "any few of them to predict the others",
                  geometry.name));
}

}  // namespace hitweave::straws::planes
