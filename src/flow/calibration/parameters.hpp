#pragma once

#include <string>
#include <vector>

#include "flow/calibration/round.hpp"

namespace hitweave::calibration {

/// A change of the alignment that has a name.
struct Mode {
  std::string name;
  std::vector<double> pattern;                 ///< over the parameters of the alignment
  bool is_never_seen;                          ///< whatever the tracks
  std::optional<double> known = std::nullopt;  ///< how much of the pattern there is, if something else has told that
};

/// The constants of the global fit in one list: the layers' shifts, depths and turns, and then the knots of r(t). Each
/// counts in units of what it is expected to be off by.
class Parameters {
 public:
  Parameters(const Setup& setup, bool with_times);

  [[nodiscard]] int size() const { return n_alignment_ + n_knots_; }
  [[nodiscard]] int n_alignment() const { return n_alignment_; }

  /// How a hit's residual changes with one parameter.
  struct Slope {
    int parameter;
    double value;
  };
  void slopes_of(const Contact& contact, std::vector<Slope>& slopes) const;

  [[nodiscard]] std::vector<double> values_in(const Constants& constants) const;
  void set(const std::vector<double>& values, Constants& constants) const;

  [[nodiscard]] std::vector<Mode> named_modes(const Constants& constants) const;

 private:
  /// Runs `visit(parameter, constant, unit)` for each constant.
  template <class Own, class Visit>
  void for_each(Own& constants, Visit visit) const;

  const Setup& setup_;
  int n_layers_, first_turn_, n_alignment_, n_knots_;
  std::vector<int> turn_of_layer_;  // empty in a projection, which cannot see turns
};

}  // namespace hitweave::calibration
