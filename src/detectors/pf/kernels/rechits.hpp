#pragma once

#include <cstdint>

#include "detectors/pf/workspace.hpp"
#include "hitweave/kernel/bit_ranks.hpp"
#include "hitweave/status.hpp"

namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE {

/// A GPU keeps the busiest lists of an event with up to this many PF rechits in shared memory.
inline constexpr int kUsualRechits = kTeamsMayBeWide ? 6144 : 512;

/// The slot of an HcalDetId in either layout, or slot 0, which no cell has.
HITWEAVE_FN Ints slot_of(Ints id) {
  constexpr int kNewLayout = 1 << 24;
  const Ints converted = (id & ~0x7FFFF) | kNewLayout | (id & 0x7E000) << 6 | (id & 0x1F80) << 3 | (id & 0x7F);
  const Ints current = select((id & 0x1F80000) == 0, converted, id);
  const Ints fixed = current & ~0x787C7F;
  const Mask is_hbhe = fixed == 0x43000000 || fixed == 0x45000000;
  return select(is_hbhe, (current >> 9 & 0x10000) | (current >> 7 & 0xF000) | (current >> 3 & 0xF80) | (current & 0x7F),
                Ints(0));
}

HITWEAVE_FN std::uint64_t reading_of(float energy, float time) {
  return std::uint64_t{bits_of(energy)} << 32 | ordered_bits(max(time < kLatestTimeNs ? time : kNoTime, kNoTime));
}

HITWEAVE_FN float energy_in(std::uint64_t reading) { return float_of(static_cast<std::uint32_t>(reading >> 32)); }

HITWEAVE_FN float time_in(std::uint64_t reading) {
  const auto bits = static_cast<int>(~reading);
  return float_of(static_cast<std::uint32_t>(reading) ^ (static_cast<std::uint32_t>(bits >> 31) | 1U << 31));
}

/// The lit cells, and each one's place among them. A CPU is faster with a table of those, for which a GPU has no room.
class LitCells : public BitRanks<kMaxCells> {
 public:
  template <class Team>
  HITWEAVE_FN void clear(const Team& team, int cells) {
    BitRanks::clear(team, cells);
    team.for_lanes(kOnGpu ? 0 : cells,
                   [&](Ints items, Mask /*live*/) { store(place_from_one_ + first_lane(items), Ints(0)); });
  }

  HITWEAVE_FN void note(int cell, int place) {
    if constexpr (!kOnGpu) place_from_one_[cell] = static_cast<std::uint16_t>(place + 1);
  }

  [[nodiscard]] HITWEAVE_FN int place_or(int cell, int if_dark) const {
    if constexpr (kOnGpu) return is_lit(cell) ? place_of(cell) : if_dark;
    return select(place_from_one_[cell] > 0, place_from_one_[cell] - 1, if_dark);
  }

 private:
  std::uint16_t place_from_one_[kOnGpu ? 1 : kMaxCells];
};

/// Keeps the rechits that reach their noise threshold, and finds their neighbours.
struct PfRechits {
  static constexpr const char* kName = "Rechits";
  static constexpr int kThreads = 1024;
  struct Shared {
    LitCells lit;
    int unknown, bad, masked;
  };
  Workspace work;

  template <class Team>
  HITWEAVE_FN void operator()(const Team& team, Shared& shared, int event) const {
    const Model& model = work.model;
    const Input& input = work.input;
    const int first = first_row(input, event);
    const int n_rows = first_row(input, event + 1) - first;
    shared.lit.clear(team, model.n_cells);
    team.once([&] { shared.unknown = shared.bad = shared.masked = 0; });

    // Most rows are noise. The rest, and those with anything amiss, get a closer look.
    int* rows = work.scratch[0] + first;
    int* cells = work.scratch[1] + 2 * first;
    const int n_kept = team.pack(n_rows, n_rows, [&](Ints items, auto keep) {
      const Ints slot = slot_of(load_within(input.detid + first, n_rows, items));
      const Floats energy = load_within(input.energy + first, n_rows, items);
      const Packer packer = keep(!(energy < gather(model.noise_of_slot, slot) && energy > -kMostEnergyGev));
      packer(rows, items + first);
      packer(cells, slot);
    });
    team.for_each(n_kept, [&](int i) {
      const int cell = model.cell_of_slot[cells[i]];
      const bool is_usable = cell >= 0 && abs(input.energy[rows[i]]) < kMostEnergyGev;
      cells[i] = is_usable ? cell : -1;
      if (is_usable) return shared.lit.light(cell);
      atomic_add(cell == kUnknownCell ? shared.unknown : (cell == kMaskedCell ? shared.masked : shared.bad), 1);
    });

    const RechitList& rechits = work.rechits;
    const int count = shared.lit.count(team, model.n_cells);
    team.for_each(count, [&](int i) { rechits.reading[first + i] = 0; });
    team.for_each(n_kept, [&](int i) {
      const int cell = cells[i];
      if (cell < 0) return;
      const int place = shared.lit.place_of(cell);
      const float time = input.time != nullptr ? input.time[rows[i]] : kNoTime;
      shared.lit.note(cell, place);
      rechits.cell[first + place] = cell;
      atomic_max(rechits.reading[first + place], reading_of(input.energy[rows[i]], time));
    });
    team.for_each(count, [&](int i) {
      const Neighbours around = model.neighbours[rechits.cell[first + i]];
      Neighbours whole;  // a GPU writes the record at once
      Neighbours& own = kOnGpu ? whole : rechits.neighbours[first + i];
      HITWEAVE_UNROLLED
      for (int k = 0; k < kNeighbours; ++k)
        own.at[k] = static_cast<std::uint16_t>(shared.lit.place_or(around.at[k], i));
      if constexpr (kOnGpu) rechits.neighbours[first + i] = whole;
      rechits.energy[first + i] = energy_in(rechits.reading[first + i]);
    });

    team.once([&] {
      const EventColumns& events = work.events;
      work.sizes[event] = {first, count, 0, 0};
      events.status[event] = shared.unknown + shared.bad > 0 ? status::kBadHits : 0;
      events.n_hits[event] = n_rows;
      events.n_pf_rechits[event] = count;
      events.n_unknown_cell[event] = shared.unknown;
      events.n_bad_value[event] = shared.bad;
      events.n_masked[event] = shared.masked;
      events.n_repeated[event] = n_kept - shared.unknown - shared.bad - shared.masked - count;
    });
  }
};

}  // namespace hitweave::pf::inline HITWEAVE_TARGET_NAMESPACE
