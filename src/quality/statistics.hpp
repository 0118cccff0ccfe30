#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::quality {

/// These have no value for an empty sample.
std::optional<double> percent(double part, double whole);
std::optional<double> quantile(std::vector<double> values, double share);
std::optional<double> median(const std::vector<double>& values);

/// Half the central 68 % interval: the standard deviation of a Gaussian, but deaf to tails.
std::optional<double> width(const std::vector<double>& values);

/// The `width` of pulls, with the pulls themselves.
Figure pull_figure(std::string name, const std::vector<double>& pulls);

/// Fitted momenta against the true ones.
class MomentumErrors {
 public:
  void add(double fitted_gev, double true_gev);

  /// Appends `NAME_bias` and `NAME_resolution`: the median and the `width` of the relative errors.
  void report(const std::string& name, std::vector<Figure>& figures) const;

 private:
  std::vector<double> ratios_, true_gev_;
};

/// Counts the rows of a table that something is true of.
class Share {
 public:
  explicit Share(std::string name) : figure_{std::move(name), {}, "%"} {}

  void add(std::size_t row, bool is_true);
  [[nodiscard]] double all() const { return static_cast<double>(figure_.rows.size()); }
  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] const Figure& figure() const { return figure_; }

 private:
  Figure figure_;
  double count_ = 0;
};

}  // namespace hitweave::quality
