#pragma once

// From the words of super-pixels to their pieces.

#include "detectors/velo/workspace.hpp"
#include "hitweave/kernel/kernel.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// What stands before the first word or piece is too far from any other, and ends each search.
inline constexpr int kFarBack = -(1 << kSensorShift);

/// Within two columns, pixels touch exactly if their rows do. So there is a second piece if the lit rows have a gap.
HITWEAVE_FN Mask has_two_pieces(Ints word) {
  const Ints rows = (word | word >> 4) & 15;
  return ((rows + (rows & (0 - rows))) & rows) > 0;
}

HITWEAVE_FN void write_pieces(const Model& model, int word, int* pieces) {
  const int pixels = word & 0xFF;
  const int lower = model.lower_piece[pixels];
  if (pixels != 0) pieces[0] = word - pixels + lower;
  if (lower != pixels) pieces[1] = word - lower;
}

/// For words that are in order, perhaps with empty ones between them. Returns how many pieces there are. If that is
/// more than `room`, not all were written.
template <class Team>
HITWEAVE_FN int split_words(const Team& team, const Model& model, const int* words, int n_words, int* pieces,
                            int room) {
  const auto count_pieces = [&](int i) {
    const int pixels = words[i] & 0xFF;
    return static_cast<int>(pixels != 0) + static_cast<int>(model.lower_piece[pixels] != pixels);
  };
  return team.scan(n_words, count_pieces, [&](int i, int place) {
    if (place < room) write_pieces(model, words[i], pieces + place);
  });
}

inline constexpr int kNotPlain = -1;

/// The same at less cost, for words that were copied from their banks unchecked. Returns kNotPlain unless they are all
/// in order, on the sensor and with pixels. The words have room for one more before them.
template <class Team>
HITWEAVE_FN int split_plain_words(const Team& team, const Model& model, int* words, int n_words, int* pieces, int room,
                                  std::uint32_t& is_odd) {
  constexpr int kColumnBits = (1 << kSensorShift) - (1 << kColumnShift);
  team.once([&] {
    words[-1] = kFarBack;
    is_odd = 0;
  });
  const int second_pieces = team.pack(n_words, room, [&](Ints items, auto keep) {
    const int first = first_lane(items);
    const Mask live = count_from(first) < n_words;
    const Ints word = load(words + first);
    if (any(live && ((load(words + first - 1) | 0xFF) >= word || (word & 0xFF) == 0 ||
                     (word & kColumnBits) >= lhcb::kSuperColumns << kColumnShift)))
      atomic_or(is_odd, 1);

    const Mask splits = live && has_two_pieces(word);
    const Packer earlier = keep(splits);
    int place = first + earlier.place;
    if (place >= room || !any(earlier.live)) return;
    if (!any(splits)) return store(pieces + place, word);
    for_each_lane(live, [&](int lane) {
      if (place < room) write_pieces(model, words[first + lane], pieces + place);
      place += 1 + static_cast<int>(lane_bits(splits) >> lane & 1);
    });
  });
  return is_odd != 0 ? kNotPlain : n_words + second_pieces;
}

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE
