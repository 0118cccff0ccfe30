#include "hitweave/kernel/check/fibers.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "hitweave/error.hpp"

namespace hitweave::compute {

struct Fibers::State {
  static constexpr std::size_t kStackBytes = 128 << 10;

  /// Lends a fiber the stack that the team keeps for its rank.
  struct KeptStack {
    std::byte* bottom;
    [[nodiscard]] boost::context::stack_context allocate() const {
      boost::context::stack_context stack;
      stack.size = kStackBytes;
      stack.sp = bottom + kStackBytes;
      return stack;
    }
    static void deallocate(boost::context::stack_context& /*stack*/) {}
  };

  std::vector<std::byte> stacks;
  std::vector<boost::context::fiber> members;
  boost::context::fiber scheduler;
  std::vector<int> turns;
  std::vector<int> items;
  std::vector<std::uint32_t> words;
  std::minstd_rand random;
};

Fibers::Fibers(int width) {
  auto state = std::make_unique<State>();
  const auto size = static_cast<std::size_t>(width);
  state->stacks.resize(size * State::kStackBytes);
  state->members.resize(size);
  state->words.resize(size);
  state->turns.resize(size);
  std::iota(state->turns.begin(), state->turns.end(), 0);
  state_ = state.release();
}

Fibers::~Fibers() { delete state_; }

int Fibers::width() const { return static_cast<int>(state_->members.size()); }

void Fibers::run(void (*body)(void*, int), void* context) {
  State& state = *state_;
  for (int rank = 0; rank < width(); ++rank) {
    state.members[rank] = {std::allocator_arg, State::KeptStack{&state.stacks[rank * State::kStackBytes]},
                           [&state, body, context, rank](boost::context::fiber&& scheduler) {
                             state.scheduler = std::move(scheduler);
                             body(context, rank);
                             return std::move(state.scheduler);
                           }};
  }
  for (int waiting = width(); waiting > 0;) {
    if (waiting < width()) throw Error("a kernel's threads did not all reach the same barrier");
    std::shuffle(state.turns.begin(), state.turns.end(), state.random);
    waiting = 0;
    for (const int rank : state.turns) {
      state.members[rank] = std::move(state.members[rank]).resume();
      waiting += state.members[rank] ? 1 : 0;
    }
  }
}

void Fibers::barrier() {
  boost::context::fiber scheduler = std::move(state_->scheduler).resume();
  state_->scheduler = std::move(scheduler);
}

const std::uint32_t* Fibers::exchange(int rank, std::uint32_t word) {
  barrier();
  state_->words[rank] = word;
  barrier();
  return state_->words.data();
}

const int* Fibers::shuffled(int count) {
  state_->items.resize(count);
  std::iota(state_->items.begin(), state_->items.end(), 0);
  std::shuffle(state_->items.begin(), state_->items.end(), state_->random);
  return state_->items.data();
}

void Fibers::poison(void* memory, std::size_t bytes) { std::memset(memory, 0x7B, bytes); }

}  // namespace hitweave::compute
