#include "flow/calibration/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "detectors/straws/tables.hpp"

namespace hitweave::calibration {

Setup::Setup(const Detector& own, Conditions start, const Batch& hits)
    : detector(own), given(std::move(start)), survey(own.survey(given)), batch(hits) {
  std::set<int> ids;
  for (const Survey::Layer& layer : survey.layers) ids.insert(layer.straws.begin(), layer.straws.end());
  const straws::Channels given_channels = straws::load_channels(given, ids);
  places_.assign(*ids.rbegin() + 1, -1);
  for (const Survey::Layer& layer : survey.layers) {
    const auto is_alike = [&](double radius) { return straws::is_same_radius(radius, layer.straw_radius); };
    const auto kind = static_cast<int>(std::ranges::find_if(radii, is_alike) - radii.begin());
    if (kind == std::ssize(radii)) radii.push_back(layer.straw_radius);
    first_straw.push_back(static_cast<int>(straws.size()));
    for (const int id : layer.straws) {
      places_[id] = static_cast<int>(straws.size());
      straws.push_back({id, static_cast<int>(first_straw.size()) - 1, kind, given_channels.masked.contains(id),
                        given_channels.time_offset(id)});
    }
  }
  first_straw.push_back(static_cast<int>(straws.size()));

  if (is_stream() && detector.stream.hits.empty())
    throw InputError(fmt::format("{} reads events, not a stream", detector.name));
  const auto column = [&](std::string_view name) { return std::ranges::find(hits.columns, name, &ColumnView::name); };
  const Schema& of_stream = column("tick") != hits.columns.end() ? detector.stream.compact : detector.stream.hits;
  const Schema wanted = is_stream() ? Schema{of_stream.front()} : detector.hits;
  std::vector<ColumnView> picked;
  pick_columns(wanted, hits.columns, picked);
  const ColumnView& channels = picked.front();
  for (std::size_t row = 0; row < channels.size; ++row) {
    const int straw = straw_with(channels.type == Type::uint16 ? static_cast<const std::uint16_t*>(channels.data)[row]
                                                               : static_cast<const int*>(channels.data)[row]);
    straw_of_row.push_back(straw >= 0 && !straws[straw].is_masked ? straw : -1);
  }
  has_times = is_stream() || picked[1].name == "drift_time_ns";
  if (has_times && !is_stream()) times = {static_cast<const float*>(picked[1].data), picked[1].size};
}

}  // namespace hitweave::calibration
