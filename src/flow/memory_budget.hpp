#pragma once

#include <cstddef>
#include <cstdint>

namespace hitweave::flow {

/// Decides how large a device's slices are and how many run at once, so that they stay within the memory that there is.
/// Arenas keep their size, so each one that has been used counts as holding the largest slice so far.
class MemoryBudget {
 public:
  enum class Admission : std::uint8_t { now, after_release, later };

  /// `workers` slices should fit into the room at once. Only an event that needs more may go up to the cap.
  MemoryBudget(std::size_t cap, std::size_t room, std::size_t workers)
      : cap_(cap), first_room_(room), room_(room), workers_(workers) {}

  /// For a slice of so many bytes. `after_release` comes only with nothing in flight: all arenas must be emptied first.
  Admission admit(std::size_t bytes, std::size_t in_flight);

  /// Whether the slice needs the room to itself, and even the arenas' slack.
  [[nodiscard]] bool is_tight(std::size_t bytes) const;

  /// The device has turned out to have less than what was admitted.
  void note_shortage(bool was_tight);

  [[nodiscard]] std::size_t cap() const { return cap_; }
  [[nodiscard]] std::size_t room() const { return room_; }

  /// What each worker's slice may take.
  [[nodiscard]] std::size_t share() const { return room_ / workers_ / 9 * 8; }

 private:
  std::size_t cap_, first_room_, room_, workers_;
  std::size_t largest_ = 0, holders_ = 0;
  bool was_crowded_ = false, has_shrunk_ = false;
};

}  // namespace hitweave::flow
