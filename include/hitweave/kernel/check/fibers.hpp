#pragma once

#include <cstddef>
#include <cstdint>

namespace hitweave::compute {

/// What a checking queue hands to its launcher: `width` fibers that stand in for the threads of a
/// GPU team. Between two barriers they run one after another in a shuffled order, so a result that
/// depends on timing or on the team's width changes, repeatably, and a missed barrier is an error.
class Fibers {
 public:
  explicit Fibers(int width);
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers();

  [[nodiscard]] int width() const;

  /// Runs `body(context, rank)` on every fiber, to its end.
  void run(void (*body)(void*, int), void* context);

  void barrier();

  /// Publishes this fiber's word and returns those of all fibers.
  const std::uint32_t* exchange(int rank, std::uint32_t word);

  /// The numbers below `count` in a shuffled order, valid until the next call.
  const int* shuffled(int count);

  /// Fills memory with a pattern, as a GPU's shared memory starts with leftovers.
  static void poison(void* memory, std::size_t bytes);

 private:
  struct State;
  State* state_;  // a plain pointer keeps <memory> out of kernel translation units
};

}  // namespace hitweave::compute
