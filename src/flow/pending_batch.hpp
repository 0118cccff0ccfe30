#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "compute/stage_clock.hpp"
#include "core/keys.hpp"
#include "flow/plan.hpp"
#include "flow/slicer.hpp"

namespace hitweave::flow {

struct Slot;

struct StreamNumbers {
  std::int64_t last_group = -1;
  RowCounts rows;
};

/// A batch from its submission until its tables are collected.
struct PendingBatch {
  std::shared_ptr<const Plan> plan;
  Footprint footprint;
  std::vector<ColumnView> columns;
  std::vector<HitRange> ranges;
  const std::atomic<bool>* stop_flag = nullptr;

  /// For a stream: its times if they were converted, how to read them, and how far its rows are numbered.
  std::shared_ptr<const Column> times;
  StreamTiming timing;
  std::shared_ptr<StreamNumbers> numbers;

  /// For benchmarks, which use the first device alone.
  bool stays_on_device = false;  ///< the columns are there already, and nothing is downloaded
  compute::StageClock* stage_clock = nullptr;

  Tables result;
  std::exception_ptr error;

  // The scheduler's own, under its lock.
  std::deque<HitRange> left;
  std::size_t hits = 0, hits_started = 0, hits_placed = 0;
  std::deque<Slot*> unplaced;  ///< the slices that have started and have no rows in the result yet, in order
  int slices_in_flight = 0, downloads = 0;
  bool is_recalled = false;  ///< its slices are dropped as they come back. Without an error, it then starts anew
  bool is_done = false;
};

}  // namespace hitweave::flow
