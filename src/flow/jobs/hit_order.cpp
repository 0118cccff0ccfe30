#include "flow/jobs/hit_order.hpp"

#include <algorithm>

namespace hitweave::flow {

void HitOrder::add(const Detector& detector, const Batch& batch) {
  if (detector.track_health == nullptr || rows_ >= kEnoughRows) return;
  std::vector<const ColumnView*> channels;
  for (const ColumnSpec& spec : detector.hits_of_tracks()) {
    const auto found = std::ranges::find(batch.columns, spec.name, &ColumnView::name);
    if (spec.type == Type::int32 && found != batch.columns.end()) channels.push_back(&*found);
  }
  if (channels.empty()) return;
  const auto add_row = [&](std::size_t row, std::uint64_t place) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 1;
    for (const ColumnView* column : channels) {
      hash = (hash + static_cast<const std::uint32_t*>(column->data)[row]) * kGoldenRatio;
      hash ^= hash >> 29;
    }
    content_ += hash;
    order_ += (place + 1) * hash;
    ++rows_;
  };
  const std::span<const std::uint32_t> offsets = batch.event_offsets;
  for (std::size_t row = 0; offsets.empty() && row < channels.front()->size && rows_ < kEnoughRows; ++row)
    add_row(row, rows_);
  for (std::size_t event = 1; event < offsets.size() && rows_ < kEnoughRows; ++event, ++events_) {
    for (std::size_t row = offsets[event - 1]; row < offsets[event]; ++row) add_row(row, row - offsets[event - 1]);
  }
}

std::vector<std::int64_t> HitOrder::digest() const {
  if (rows_ == 0) return {};
  return {static_cast<std::int64_t>(events_), static_cast<std::int64_t>(content_ >> 1),
          static_cast<std::int64_t>(order_ >> 1)};
}

}  // namespace hitweave::flow
