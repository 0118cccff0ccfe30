#pragma once

#include "detectors/panda/workspace.hpp"
#include "detectors/straws/kernels/time_order.hpp"
#include "math/exponentials.hpp"

namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE {

inline constexpr int kNoLeader = -1;

/// The marks of both trackers and of the time-of-flight candidates, in the order of time.
struct Witnesses : straws::MarksInTime {
  float longest_gap;

  HITWEAVE_FN Witnesses(const straws::Hits& hits, const straws::Marks& own, float gap_ns)
      : MarksInTime(hits, own), longest_gap(gap_ns) {}

  /// Runs `visit(rank, chi2, variance)` for the marks that may be of one collision with this one, itself included.
  template <class Visit>
  HITWEAVE_FN void agreeing_with(int own, float sigmas, Visit visit) const {
    const straws::Mark& mark = (*this)[own];
    around(own, truncate(longest_gap) + 1, [&](int rank) {
      const float apart = straws::ns_between(mark.t0, (*this)[rank].t0);
      const float variance = sum_of_squares(mark.sigma_t0, (*this)[rank].sigma_t0);
      if (abs(apart) <= longest_gap && square(apart) <= square(sigmas) * variance)
        visit(rank, square(apart) / variance, variance);
    });
  }
};

/// A mark leads a collision if it is the most precise of those that agree with it. A second round does the same among
/// the marks that agree with no leader of the first.
struct Lead {
  static constexpr const char* kName = "Collisions";
  straws::Hits hits;
  straws::Marks seen;
  float longest_gap;
  const int* before;  // null in the first round
  int* leaders;

  static constexpr float kSigmas = 3;

  HITWEAVE_FN void operator()(int own) const {
    const Witnesses marks(hits, seen, longest_gap);
    if (before != nullptr && before[own] != kNoLeader) {
      leaders[own] = before[own];
      return;
    }
    const float sigma = marks[own].sigma_t0;
    bool leads = true;
    marks.agreeing_with(own, kSigmas, [&](int rank, float /*chi2*/, float /*variance*/) {
      const bool is_better = marks[rank].sigma_t0 < sigma || (marks[rank].sigma_t0 == sigma && rank < own);
      leads = leads && !(is_better && (before == nullptr || before[rank] == kNoLeader));
    });
    leaders[own] = leads ? own : kNoLeader;
  }
};

/// Every other mark follows the likeliest leader. In the last round, one that finds none leads itself.
struct Follow {
  static constexpr const char* kName = "Collisions";
  straws::Hits hits;
  straws::Marks seen;
  float longest_gap;
  const int* before;
  int* leaders;
  bool is_last;

  static constexpr float kSigmas = 4;

  HITWEAVE_FN void operator()(int own) const {
    const Witnesses marks(hits, seen, longest_gap);
    int leader = before[own] == own || is_last ? own : kNoLeader;
    float least = 1e30F;
    if (before[own] != own) {
      marks.agreeing_with(own, kSigmas, [&](int rank, float chi2, float variance) {
        if (before[rank] != rank) return;
        const float cost = chi2 + math::logarithm(variance);
        leader = cost < least ? rank : leader;
        least = min(cost, least);
      });
    }
    leaders[own] = leader;
  }
};

/// Gives each collision the weighted mean of its marks' t0, and lists it with its tracks at that time.
struct Gather {
  static constexpr const char* kName = "Collisions";
  straws::Hits hits;
  straws::Marks seen, gathered;
  float longest_gap;
  const int* leaders;
  bool drops_lone_tracks;

  /// A shorter track is too often a ghost if nothing else was seen at its t0.
  static constexpr int kSureFtHits = 24;
  static constexpr int kSureSttHits = 7;

  HITWEAVE_FN void operator()(int own) const {
    if (leaders[own] != own) return;
    const Witnesses marks(hits, seen, longest_gap);
    const straws::Mark& leader = marks[own];
    const auto for_members = [&](auto visit) {
      marks.around(own, truncate(longest_gap) + 1, [&](int rank) {
        if (leaders[rank] == own) visit(marks[rank]);
      });
    };
    float sum = 0.0F;
    float weights = 0.0F;
    int tracks = 0;
    int candidates = 0;
    for_members([&](const straws::Mark& mark) {
      const float weight = 1.0F / square(mark.sigma_t0);
      add_product(sum, weight, straws::ns_between(leader.t0, mark.t0));
      weights += weight;
      (mark.witness == straws::Witness::time_of_flight ? candidates : tracks) += 1;
    });
    if (tracks == 0) return;
    if (drops_lone_tracks && tracks + candidates == 1 &&
        leader.n_hits < (leader.witness == straws::Witness::ft ? kSureFtHits : kSureSttHits))
      return;

    straws::Mark collision = leader;
    collision.t0 += truncate(sum / weights * straws::kFineTicksPerNs);
    collision.sigma_t0 = 1.0F / sqrt(weights);
    collision.witness = straws::Witness::collision;
    collision.item = candidates;
    collision.n_hits = 1;
    straws::add_mark(gathered, collision);
    for_members([&](straws::Mark mark) {
      mark.t0 = collision.t0;
      mark.sigma_t0 = collision.sigma_t0;
      if (mark.witness != straws::Witness::time_of_flight) straws::add_mark(gathered, mark);
    });
  }
};

/// The tracks of a collision follow it in the order of time. Two collisions at the very same t0 are one.
struct DropTwins {
  static constexpr const char* kName = "Collisions";
  straws::Marks gathered;

  HITWEAVE_FN void operator()(int rank) const {
    straws::Mark* marks = gathered.in_time;
    if (marks[rank].witness == straws::Witness::collision && marks[rank + 1].witness == straws::Witness::collision)
      marks[rank].n_hits = 0;
  }
};

}  // namespace hitweave::panda::inline HITWEAVE_TARGET_NAMESPACE
