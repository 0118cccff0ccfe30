#include "io/compact_stream.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace hitweave::io {

double unwrapped_ns(std::uint32_t count, double counter_ns, double near_ns) {
  const auto near = static_cast<std::int64_t>(near_ns / counter_ns);
  return static_cast<double>(near + static_cast<std::int32_t>(count - static_cast<std::uint32_t>(near))) * counter_ns;
}

Table compacted(const Table& hits, double counter_ns, const Memory& memory) {
  Table compact{hits.name, {}};
  compact.columns.emplace_back(hits.columns.front().name(), Type::uint16, memory);
  compact.columns.emplace_back("tick", Type::uint32, memory);
  compact.resize(hits.rows());
  std::ranges::transform(hits.columns.front().values<std::int32_t>(),
                         compact.columns[0].values<std::uint16_t>().begin(),
                         [](std::int32_t channel) { return static_cast<std::uint16_t>(channel); });
  std::ranges::transform(hits.columns.back().values<double>(), compact.columns[1].values<std::uint32_t>().begin(),
                         [&](double time) { return static_cast<std::uint32_t>(std::llround(time / counter_ns)); });
  return compact;
}

Table expanded(const Table& hits, double counter_ns) {
  const std::span<const std::uint16_t> channels = hits.columns.front().values<std::uint16_t>();
  std::vector<double> times;
  for (const std::uint32_t count : hits.columns.back().values<std::uint32_t>())
    times.push_back(unwrapped_ns(count, counter_ns, times.empty() ? count * counter_ns : times.back()));
  return {
      hits.name,
      {{hits.columns.front().name(), std::vector<std::int32_t>(channels.begin(), channels.end())}, {"time_ns", times}}};
}

}  // namespace hitweave::io
