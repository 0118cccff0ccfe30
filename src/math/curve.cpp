#include "math/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/conditions.hpp"

namespace hitweave::math {

double Curve::operator()(double at) const {
  if (at <= x.front()) return y.front();
  if (at >= x.back()) return y.back();
  const auto next = std::upper_bound(x.begin(), x.end(), at) - x.begin();
  return y[next - 1] + (y[next] - y[next - 1]) * (at - x[next - 1]) / (x[next] - x[next - 1]);
}

double Curve::integral() const {
  double sum = 0;
  for (std::size_t i = 1; i < x.size(); ++i) sum += (y[i - 1] + y[i]) / 2 * (x[i] - x[i - 1]);
  return sum;
}

Curve curve_from(const Table& table, std::string_view x, std::string_view y) {
  std::map<double, double> points;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const Row row(table, i);
    if (!points.emplace(row.number(x), row.number(y)).second) row.fail(fmt::format("{} repeats an earlier row's", x));
  }
  if (points.empty()) throw InputError(table.name + " has no rows");
  Curve curve;
  for (const auto& [at, value] : points) {
    curve.x.push_back(at);
    curve.y.push_back(value);
  }
  return curve;
}

}  // namespace hitweave::math
