#pragma once

// The detector as the kernels see it, and the flat buffers of one slice. All pointers are device pointers.

#include <cstddef>
#include <cstdint>

#include "detectors/velo/lhcb.hpp"
#include "hitweave/kernel/lane_limit.hpp"
#include "hitweave/kernel/prefix_sums_data.hpp"
#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/target.hpp"

namespace hitweave::velo {

using lhcb::kColumnShift;
using lhcb::kRowShift;
using lhcb::kSensors;
using lhcb::kSensorShift;

inline constexpr int kSuperPixels = lhcb::kSuperColumns * lhcb::kSuperRows;  // of a sensor
inline constexpr float kRowPitchMm = 0.055F;

/// An event has 30 times a straw tracker's hits, and a GPU needs as many events to be full.
inline constexpr std::size_t kGpuScale = 8;

struct Model {
  /// For x, y and z: the factors on a sensor's own x and y, and the offset.
  float transform[3][3][kSensors + 2 * kWidestLanes];
  float column_centre[lhcb::kColumns], column_step[lhcb::kColumns];

  /// The isolated-super-pixel table: of a hitmap's one or two clusters, the one in the lower rows.
  std::uint8_t lower_piece[256];

  int mask_page[kSensors];  // in `masks`, or -1
};

enum class Method : std::uint8_t { exact, mask };

/// Raw events, or else a pixel in each row.
struct Input {
  int n_events;
  const std::uint32_t* event_offsets;  // the first need not be 0; the columns start there
  const std::uint32_t* raw;
  const int *sensor, *column, *row;
};

/// A *piece* is the part of a cluster within one super-pixel, as that one's word with the sensor above it.
/// An event's pieces are in the order of their words, from twice its input offset on.
inline constexpr int kPiecesPerWord = 2;
inline constexpr int kSparePieces = 2 * kWidestLanes;  // before each event's

/// For each piece, and in the end for each cluster.
struct Sums {
  int* size;  // with the sensor above kSizeBits; 0 for a piece that stands for no cluster
  int *column, *row;
};
inline constexpr int kSizeBits = 20;

/// A Retina cluster has no size. It has this bit above its sensor, and sums as if it had eight pixels.
inline constexpr int kSizeUnknown = 1 << 28;

struct EventColumns {
  std::uint32_t* status;
  int *n_hits, *n_clusters, *n_bad_value, *n_masked, *n_corrupt_banks;
};

struct ClusterColumns {
  std::uint8_t* sensor;
  int* size;
  std::uint32_t* lhcb_id;
  float *column, *row;
  float* position[3];
};

/// The part of the clusters that tracks are found in.
struct PositionColumns {
  std::uint8_t* module;
  float* position[3];
};

/// The stages up to the numbers of rows, those that write the rows, or both.
enum class Stages : std::uint8_t { all, counting, writing };

struct Workspace {
  const Model* model;
  const std::uint8_t* masks;  // pages with a hitmap for each super-pixel of a sensor
  Method method;
  Stages stages;
  Input input;

  int* words;
  int *pieces, *parent, *linked;  // for sensors that do not fit into shared memory
  Sums sums;
  compute::PrefixSums cluster_rows, position_rows;

  EventColumns events;
  ClusterColumns clusters;
  PositionColumns positions;
};

/// Queues all stages for one slice. Each compilation of pipeline.cpp defines it for its own target.
template <compute::Target kTarget>
void launch_kernels(compute::Queue& queue, const Workspace& work);

}  // namespace hitweave::velo
