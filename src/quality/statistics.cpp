#include "quality/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace hitweave::quality {

std::optional<double> percent(double part, double whole) {
  return whole > 0 ? std::optional(100 * part / whole) : std::nullopt;
}

std::optional<double> quantile(std::vector<double> values, double share) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return std::nullopt;
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return values[below] + (values[above] - values[below]) * (place - static_cast<double>(below));
}

std::optional<double> median(const std::vector<double>& values) { return quantile(values, 0.5); }

std::optional<double> width(const std::vector<double>& values) {
  const std::optional<double> low = quantile(values, 0.1587);
  const std::optional<double> high = quantile(values, 0.8413);
  return low && high ? std::optional((*high - *low) / 2) : std::nullopt;
}

Figure pull_figure(std::string name, const std::vector<double>& pulls) {
  return {std::move(name), width(pulls), "sigma", pulls};
}

void MomentumErrors::add(double fitted_gev, double true_gev) {
  ratios_.push_back(fitted_gev / true_gev);
  true_gev_.push_back(true_gev);
}

void MomentumErrors::report(const std::string& name, std::vector<Figure>& figures) const {
  const std::optional<double> centre = median(ratios_);
  figures.push_back({name + "_bias", centre ? percent(*centre - 1, 1) : std::nullopt, "%"});
  figures.push_back(
      {name + "_resolution", percent(width(ratios_).value_or(0), centre.value_or(0)), "%", ratios_, {}, true_gev_});
}

void Share::add(std::size_t row, bool is_true) {
  figure_.rows.push_back(row);
  figure_.samples.push_back(is_true ? 1 : 0);
  count_ += is_true ? 1 : 0;
  figure_.value = percent(count_, all());
}

}  // namespace hitweave::quality
