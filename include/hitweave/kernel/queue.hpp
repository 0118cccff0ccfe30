#pragma once

#include <cstddef>

namespace hitweave::compute {

class StageClock;

/// Host threads that can work on one kernel together.
class KernelThreads {
 public:
  using Part = void (*)(const void* kernel, int first, int end);

  virtual ~KernelThreads();

  /// Runs `part` for ranges that together cover the numbers below `count`, and waits for them all.
  virtual void share_out(int count, Part part, const void* kernel) = 0;
};

/// An in-order queue of copies and kernels. This header is seen by kernel translation units, so it
/// holds no standard containers and no inline code (see "Instruction sets" in docs/kernels.md).
class Queue {
 public:
  Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue();

  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Copies that may run in any order. Some devices start them together for the price of one.
  virtual void copy_all(void* const* to, const void* const* from, const std::size_t* bytes, std::size_t count);

  virtual void wait() = 0;

  /// Whether all work has ended. A back end that cannot tell without waiting waits.
  virtual bool is_idle();

  /// The back end's own queue, for its launcher.
  virtual void* native() = 0;

  /// With a clock, every kernel runs alone and is timed. Null switches that off.
  void time_stages(StageClock* clock);
  void begin_stage();
  void end_stage(const char* name);

  /// A CPU's queue is offered threads for a slice that would otherwise leave them idle. Null takes them away.
  void offer_threads(KernelThreads* threads);
  void use_offered_threads(bool uses);

  /// Null unless threads were offered, and the kernels that are being launched can use them.
  [[nodiscard]] KernelThreads* threads() const;

 private:
  StageClock* clock_ = nullptr;
  KernelThreads* offered_threads_ = nullptr;
  bool uses_threads_ = false;
};

}  // namespace hitweave::compute
