#include "detectors/stt/survey.hpp"

#include <algorithm>
#include <cmath>

#include "detectors/stt/response.hpp"

namespace hitweave::stt {

Survey survey(const Conditions& conditions) {
  const Geometry geometry = load_geometry(conditions);
  const Response response = load_response(conditions, geometry);
  const auto set_sigma = [](Settings& settings, double sigma) {
    const Setting& own = settings.at("straw.sigma_cm");
    settings.set(own.key, std::clamp(std::round(sigma * 1e4) / 1e4, own.lowest, own.highest));
  };
  Survey all{.layers = {}, .widest_sigma = 0.06, .allow_for = set_sigma, .radius_of_time = response.radius_of_time};
  for (double& time : all.radius_of_time->x) time += response.time_at_wire;
  for (int layer = 0; layer < geometry.n_layers; ++layer) all.layers.push_back({layer, response.straw_radius, {}});
  for (const Tube& tube : geometry.tubes) all.layers[tube.layer].straws.push_back(tube.id);
  return all;
}

}  // namespace hitweave::stt
