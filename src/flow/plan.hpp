#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "compute/drivers.hpp"
#include "detectors/detector.hpp"
#include "hitweave/kernel/step.hpp"

namespace hitweave::flow {

using ColumnsByTable = std::map<std::string, compute::TableNames, std::less<>>;

/// What is done with every batch under one set of conditions: the chain of steps, and the tables that come out of it.
struct Plan {
  /// Says whether the work can go on without a device that has failed.
  using GiveUp = std::function<bool(std::size_t device, const Error& cause)>;

  /// A device that is null, or is given up, gets no chain. With `is_of_points` the input is `Detector::points`.
  Plan(const Detector& detector, const Conditions& conditions, compute::Devices own_devices, const Options& options,
       const GiveUp& give_up, bool is_of_points = false);

  /// The same chains with the tables that they make of a stream, whose columns may be others.
  [[nodiscard]] Plan for_streams() const;

  /// Any device's, for what all have in common.
  [[nodiscard]] const compute::Step& chain() const;

  compute::Devices devices;
  std::vector<std::shared_ptr<compute::Step>> chains;
  compute::Slicing slicing;

  compute::TableNames asked;   ///< with `events`
  compute::TableNames needed;  ///< on the device

  /// The tables that were asked for. Others are there with only the columns that keys or the verdict are made from.
  std::vector<ResultSpec> result;
  Tables shape;

  HealthMonitor unused_monitor;
  Tables judged;  ///< the part of `shape` that a monitor reads

 private:
  void shape_result(bool is_of_stream);

  ColumnsByTable for_health_, besides_asked_;
};

/// The names among `all` that `--tables` means, with `events`. An unknown one is an `InputError`.
compute::TableNames tables_asked(std::span<const ResultSpec> all, std::span<const std::string> names);

/// `spare` without its rows if it has the columns of `shape`, or else new tables in `memory`.
Tables empty_like(const Tables& shape, const Memory& memory, Tables spare = {});

}  // namespace hitweave::flow
