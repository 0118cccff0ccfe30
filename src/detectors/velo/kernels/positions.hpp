#pragma once

#include <cstdint>

#include "detectors/velo/kernels/find_clusters.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// A cluster's mean, split as LHCb does it: the whole part picks the pixel, and the rest is a share of the step to the
/// next.
struct Mean {
  Ints whole;
  Floats rest;
};

HITWEAVE_FN Mean mean_of(Ints sum, Ints size) {
  // Floats round the largest sums, so their quotient may be one off.
  const Floats per_pixel = 1.0F / to_float(size);
  Ints whole = truncate(to_float(sum) * per_pixel);
  const Ints left = sum - whole * size;
  whole += select(left < 0, Ints(-1), select(left >= size, Ints(1), Ints(0)));
  return {whole, to_float(sum - whole * size) * per_pixel};
}

/// Writes a cluster for each lane, to those tables that have memory. Their sensors must ascend.
HITWEAVE_FN void write_clusters(const Model& model, const SumOf<Ints>& sum, const ClusterColumns& out,
                                const PositionColumns& brief, int at) {
  const Ints size = sum.size & ((1 << kSizeBits) - 1);
  const Ints sensor = (sum.size & (kSizeUnknown - 1)) >> kSizeBits;
  const Mean column = mean_of(sum.column, size);
  const Mean row = mean_of(sum.row, size);
  const Floats mean_row = to_float(row.whole) + row.rest;
  const Floats own_x =
      gather(model.column_centre, column.whole) + column.rest * gather(model.column_step, column.whole);
  const Floats own_y = (mean_row + 0.5F) * kRowPitchMm;

  // The lanes' sensors are mostly so close that their numbers come from one short table.
  const int lowest = first_lane(sensor);
  const int span = lane_of(sensor, kLanes - 1) - lowest + 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto number = [&](int which) {
      return look_up(model.transform[axis][which] + lowest, span, sensor - lowest);
    };
    const Floats position = number(0) * own_x + number(1) * own_y + number(2);
    if (out.size != nullptr) store(out.position[axis] + at, position);
    if (brief.module != nullptr) store(brief.position[axis] + at, position);
  }
  static_assert(lhcb::kSensorsPerModule == 4);
  if (brief.module != nullptr) store(brief.module + at, sensor >> 2);
  if (out.size == nullptr) return;
  constexpr int kIdMark = -0x7FFFFFFF - 1;
  store(reinterpret_cast<int*>(out.lhcb_id) + at, ((sensor * 1024 + column.whole) * 256 + row.whole) | kIdMark);
  store(out.size + at, select(sum.size < kSizeUnknown, size, Ints(0)));
  store(out.sensor + at, sensor);
  store(out.column + at, to_float(column.whole) + column.rest);
  store(out.row + at, mean_row);
}

/// The same for the first `count` lanes of the table `clusters`, and nothing after them.
HITWEAVE_FN void write_last_clusters(const Model& model, const SumOf<Ints>& sum, const ClusterColumns& out, int at,
                                     int count) {
  PerLane<std::uint8_t> sensor;
  PerLane<int> size;
  PerLane<std::uint32_t> id;
  PerLane<float> column, row, x, y, z;
  write_clusters(model, sum, {sensor.lane, size.lane, id.lane, column.lane, row.lane, {x.lane, y.lane, z.lane}}, {}, 0);
  for (int lane = 0; lane < count; ++lane) {
    out.sensor[at + lane] = sensor[lane];
    out.size[at + lane] = size[lane];
    out.lhcb_id[at + lane] = id[lane];
    out.column[at + lane] = column[lane];
    out.row[at + lane] = row[lane];
    out.position[0][at + lane] = x[lane];
    out.position[1][at + lane] = y[lane];
    out.position[2][at + lane] = z[lane];
  }
}

struct Positions {
  static constexpr const char* kName = "Positions";
  static constexpr int kThreads = 128;
  struct Shared {};
  Workspace work;

  /// A GPU writes faster if several teams share an event.
  static constexpr int kParts = kOnGpu ? 8 : 1;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& /*shared*/, int group) const {
    constexpr int kAlignment = 64;
    const int event = group / kParts;
    const int event_start = (work.clusters.size != nullptr ? work.cluster_rows : work.position_rows).starts[event];
    const int event_end = event_start + work.events.n_clusters[event];
    const auto start_of = [&](int part) {
      const int even = event_start + (event_end - event_start) / kParts * part;
      return part == kParts ? event_end : max(even / kAlignment * kAlignment, event_start);
    };
    const int start = start_of(group % kParts);
    const int count = start_of(group % kParts + 1) - start;
    const Sums sums = sums_of_event(work, event);
    // Spare lanes get a pixel on the last sensor, and write where the next event will.
    const int spare = (kSensors - 1) << kSizeBits | 1;
    team.for_lanes(count, [&](Ints items, Mask live) {
      const int at = start - event_start + first_lane(items);
      const SumOf<Ints> sum{select(live, load(sums.size + at), Ints(spare)),
                            select(live, load(sums.column + at), Ints(0)), select(live, load(sums.row + at), Ints(0))};
      if (kLanes > 1 && work.stages == Stages::writing && event_start + at + kLanes > *work.cluster_rows.total)
        return write_last_clusters(*work.model, sum, work.clusters, event_start + at, count_true(live));
      write_clusters(*work.model, sum, work.clusters, work.positions, event_start + at);
    });
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
