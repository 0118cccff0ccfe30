#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "hitweave/kernel/queue.hpp"
#include "hitweave/kernel/slice.hpp"

namespace hitweave::compute {

using TableNames = std::set<std::string, std::less<>>;

/// What a step that takes streams needs of their slices.
struct StreamRules {
  double window_ns = 0;              ///< how far out of time order a hit may be
  double reach_ns = 0;               ///< no result depends on a hit that is further off in time
  std::size_t bunch_tiles = 1;       ///< slices begin and end at multiples of this many tiles
  double overlap_ns = 0;             ///< what such a bunch needs on either side of its own hits
  double from_ns = 0, to_ns = 0;     ///< the part of the stream that is wanted
  std::size_t least_hits = 1 << 17;  ///< that a slice should have room for, because of the overlap
  double counter_ns = 1;             ///< the step of a compact stream's counter
};

/// How a step wants its hits cut.
struct Slicing {
  std::size_t gpu_scale = 1;  ///< for a step whose slices need more hits than usual to fill a GPU
  StreamRules stream = {};
};

/// Work that turns tables on a device into other tables there. `kernel_step` makes one from kernels.
class Step {
 public:
  virtual ~Step() = default;

  /// Asks the slice for all tables and memory that `enqueue` would, and starts nothing.
  virtual void declare(Slice& slice) const = 0;

  /// Queues the work for one slice, and never waits for it. Several threads may call this at once, each with its own
  /// queue.
  virtual void enqueue(Queue& queue, Slice& slice) const = 0;

  [[nodiscard]] virtual Slicing slicing() const { return {}; }

  /// Whether the step has to run for the `needed` tables. If so, the tables that it reads are added to them.
  virtual bool keep_for(TableNames& needed);
};

/// Steps one after another. Each may read the tables of those before it, which never leave the device.
class Chain : public Step {
 public:
  explicit Chain(std::vector<std::unique_ptr<Step>> steps) : steps_(std::move(steps)) {}

  void declare(Slice& slice) const override;
  void enqueue(Queue& queue, Slice& slice) const override;
  [[nodiscard]] Slicing slicing() const override;

  /// Drops the steps that need not run.
  bool keep_for(TableNames& needed) override;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
};

}  // namespace hitweave::compute
