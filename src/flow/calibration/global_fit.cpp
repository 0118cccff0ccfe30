#include "flow/calibration/global_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/stop.hpp"
#include "flow/calibration/parameters.hpp"

namespace hitweave::calibration {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd solved(const MatrixXd& matrix, const MatrixXd& right) { return Eigen::LLT<MatrixXd>(matrix).solve(right); }

/// A line, or a parabola in the field, that scatters in each layer.
class TrackModel {
 public:
  explicit TrackModel(const Setup& setup) : setup_(setup) {
    const std::vector<Survey::Layer>& layers = setup.survey.layers;
    scattering_.setZero(std::ssize(layers), std::ssize(layers));
    for (Index i = 0; i < scattering_.rows(); ++i) {
      for (Index j = 0; j < scattering_.cols(); ++j) {
        const double alike = math::dot(layers[i].across, layers[j].across);
        for (Index k = 0; k < std::min(i, j); ++k)
          scattering_(i, j) += alike * layers[k].scattering * (layers[i].z - layers[k].z) * (layers[j].z - layers[k].z);
      }
    }
  }

  /// The weights of a track's residuals once it has been fitted to them: V^-1 - V^-1 J (J' V^-1 J)^-1 J' V^-1.
  [[nodiscard]] MatrixXd weights(const std::vector<const Contact*>& hits, double p_gev) const {
    constexpr double kKeepsRegular = 1e-6;
    const Survey& survey = setup_.survey;
    const Index size = std::ssize(hits);
    MatrixXd covariance = MatrixXd::Zero(size, size);
    MatrixXd jacobian(size, survey.track_parameters);
    if (survey.track_parameters == 0) {
      // Without a track model the residuals count as independent, which only makes the fit's steps shorter.
      for (Index i = 0; i < size; ++i) covariance(i, i) = 1 / (hits[i]->hit_sigma * hits[i]->sigma);
      return covariance;
    }
    std::vector<double> cosines(hits.size());
    std::ranges::transform(hits, cosines.begin(), [](const Contact* hit) { return std::cos(hit->angle); });
    for (Index i = 0; i < size; ++i) {
      const int index = setup_.straws[hits[i]->straw].layer;
      const Survey::Layer& layer = survey.layers[index];
      const double rise = layer.rises.empty() ? 0 : layer.rises[hits[i]->straw - setup_.first_straw[index]];
      const double z =
          layer.z - survey.layers.front().z + rise + hits[i]->along * math::cross(layer.normal, layer.across)[2];
      // The direction from the wire to the track.
      const math::Vector3 away =
          math::plus(math::times(cosines[i], layer.across), -std::sin(hits[i]->angle), layer.normal);
      const std::array slopes{away[0], away[0] * z, away[1], away[1] * z, away[0] * layer.bend_cm};
      for (Index j = 0; j < jacobian.cols(); ++j) jacobian(i, j) = slopes.at(j);
      for (Index j = 0; j < size; ++j)
        covariance(i, j) =
            cosines[i] * cosines[j] * scattering_(index, setup_.straws[hits[j]->straw].layer) / (p_gev * p_gev);
      covariance(i, i) += hits[i]->hit_sigma * hits[i]->hit_sigma;
    }
    const MatrixXd inverse = solved(covariance, MatrixXd::Identity(size, size));
    const MatrixXd weighted = inverse * jacobian;
    const MatrixXd transposed = weighted.transpose();
    MatrixXd information = transposed * jacobian;
    information.diagonal().array() += kKeepsRegular;
    return inverse - MatrixXd(weighted * solved(information, transposed));
  }

 private:
  const Setup& setup_;
  MatrixXd scattering_;
};

struct Equations {
  MatrixXd matrix;
  VectorXd right;
  VectorXd mean_squares;  // of each parameter's slopes, over all hits
};

/// The right-hand side of the normal equations has all tracks, with the residuals of the tracker's own fit, and so it
/// alone decides where the rounds end. The matrix only sets the length of a step, so a simpler model and some thousand
/// tracks serve for it.
Equations equations_of(const Setup& setup, const Round& round, const Parameters& parameters) {
  constexpr std::size_t kTracksForMatrix = 3000;
  const std::size_t stride = std::max<std::size_t>(round.tracks.size() / kTracksForMatrix, 1);
  const TrackModel model(setup);
  const Index size = parameters.size();
  Equations sums{MatrixXd::Zero(size, size), VectorXd::Zero(size), VectorXd::Zero(size)};
  std::vector<const Contact*> hits;
  std::vector<std::vector<Parameters::Slope>> slopes;
  for (std::size_t index = 0; index < round.tracks.size(); ++index) {
    const FoundTrack& track = round.tracks[index];
    hits.clear();
    for (const Contact& contact : round.of(track)) {
      if (contact.is_on_track) hits.push_back(&contact);
    }
    slopes.resize(std::max(slopes.size(), hits.size()));
    for (std::size_t i = 0; i < hits.size(); ++i) {
      parameters.slopes_of(*hits[i], slopes[i]);
      for (const auto& [parameter, slope] : slopes[i]) {
        sums.right[parameter] -= track.weight * slope * hits[i]->force();
        sums.mean_squares[parameter] += slope * slope / static_cast<double>(round.hits_on_tracks);
      }
    }
    if (index % stride != 0) continue;
    stop_if_asked();
    const MatrixXd weights = model.weights(hits, track.p_gev);
    for (Index i = 0; i < weights.rows(); ++i) {
      for (Index j = 0; j < weights.cols(); ++j) {
        const double weight = static_cast<double>(stride) * track.weight * weights(j, i);
        for (const Parameters::Slope& a : slopes[i]) {
          for (const Parameters::Slope& b : slopes[j])
            sums.matrix(b.parameter, a.parameter) += a.value * weight * b.value;
        }
      }
    }
  }
  return sums;
}

/// Leaves out the modes of the alignment that tracks cannot see, or hardly.
class FreeSpace {
 public:
  FreeSpace(const Parameters& parameters, const Constants& constants, const MatrixXd& matrix)
      : known(VectorXd::Zero(parameters.size())),
        aligned_(parameters.n_alignment()),
        projector_(MatrixXd::Identity(parameters.size(), parameters.size())) {
    if (aligned_ == 0) return;
    const std::vector<Mode> modes = parameters.named_modes(constants);
    for (const Mode& mode : modes) {
      const VectorXd rest = free_part_of(mode);
      if (!mode.is_never_seen || rest.norm() == 0) continue;
      fix(rest);
      const double length = rest.dot(VectorXd(Eigen::Map<const VectorXd>(mode.pattern.data(), aligned_)));
      known.head(aligned_) += mode.known.value_or(0) * length * rest;
      if (!mode.known) names.push_back(mode.name);
    }
    fix_weak_modes(matrix.topLeftCorner(aligned_, aligned_), modes);
  }

  [[nodiscard]] const MatrixXd& projector() const { return projector_; }

  VectorXd known;  // the parameters' part in the fixed modes
  std::vector<std::string> names;

 private:
  [[nodiscard]] MatrixXd free_alignment() const { return projector_.topLeftCorner(aligned_, aligned_); }

  /// The part of a mode that is not yet fixed, as a unit vector; or zero if almost all of it is fixed.
  [[nodiscard]] VectorXd free_part_of(const Mode& mode) const {
    constexpr double kLeastShare = 1e-3;
    const VectorXd whole = Eigen::Map<const VectorXd>(mode.pattern.data(), aligned_);
    const VectorXd rest = free_alignment() * whole;
    return rest * (rest.norm() > kLeastShare * whole.norm() ? 1 / rest.norm() : 0);
  }

  void fix(const VectorXd& direction) {
    for (Index i = 0; i < aligned_; ++i) projector_.col(i).head(aligned_) -= direction[i] * direction;
  }

  /// A mode is weak if the tracks know it little better than the drawing does, or only by the noise in their own
  /// slopes.
  void fix_weak_modes(const MatrixXd& matrix, const std::vector<Mode>& modes) {
    constexpr double kLeastInformation = 4;
    constexpr double kLeastShareOfBest = 1e-6;
    constexpr double kAlike = 0.7;
    const double best = matrix.diagonal().maxCoeff() + kLeastInformation;
    const MatrixXd free = free_alignment();
    const MatrixXd seen = MatrixXd(free * matrix) * free;
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
        MatrixXd(seen + best * (MatrixXd::Identity(aligned_, aligned_) - free)));
    std::vector<VectorXd> weak;
    for (Index i = 0; i < aligned_ && solver.eigenvalues()[i] < std::max(kLeastInformation, kLeastShareOfBest * best);
         ++i)
      weak.emplace_back(solver.eigenvectors().col(i));
    const std::size_t all = names.size() + weak.size();
    for (const Mode& mode : modes) {
      const VectorXd rest = free_part_of(mode);
      double overlap = 0;
      for (const VectorXd& own : weak) overlap += own.dot(rest) * own.dot(rest);
      if (overlap > kAlike && names.size() < all) names.push_back(mode.name);
    }
    names.resize(all, "a combination of several layers that these tracks hardly see");
    for (const VectorXd& own : weak) fix(own);
  }

  Index aligned_;
  MatrixXd projector_;
};

/// Each parameter is expected within 1 of its start, and the change of r(t) is expected to be smooth.
MatrixXd priors_of(const Parameters& parameters) {
  constexpr double kKink = 0.03;  // in a knot's own unit
  constexpr std::array kSecondDifference{1 / kKink, -2 / kKink, 1 / kKink};
  MatrixXd priors = MatrixXd::Identity(parameters.size(), parameters.size());
  for (int first = parameters.n_alignment(); first < parameters.size(); ++first) {
    if ((first - parameters.n_alignment()) % kCurveKnots > kCurveKnots - 3) continue;
    for (int i = 0; i < 9; ++i)
      priors(first + i / 3, first + i % 3) += kSecondDifference.at(i / 3) * kSecondDifference.at(i % 3);
  }
  return priors;
}

}  // namespace

GlobalStep fit_globally(const Setup& setup, const Round& round, bool with_times, Constants& constants) {
  const Parameters parameters(setup, with_times);
  const Equations equations = equations_of(setup, round, parameters);
  const FreeSpace space(parameters, constants, equations.matrix);
  const MatrixXd& free = space.projector();
  const std::vector<double> values = parameters.values_in(constants);
  const VectorXd before = Eigen::Map<const VectorXd>(values.data(), parameters.size());
  const VectorXd right = equations.right + VectorXd(equations.matrix * VectorXd(before - space.known));
  const MatrixXd matrix = MatrixXd(free * equations.matrix) * free;
  const VectorXd after = space.known + solved(matrix + priors_of(parameters), VectorXd(free * right));
  parameters.set({after.begin(), after.end()}, constants);
  const VectorXd step = after - before;
  return {std::sqrt(equations.mean_squares.dot(step.cwiseAbs2())), space.names};
}

}  // namespace hitweave::calibration
