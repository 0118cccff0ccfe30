#pragma once

#include <map>
#include <string>
#include <vector>

#include "hitweave/reconstructor.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

struct Signal {
  int channel;
  double time_ns;
};
using Signals = std::vector<Signal>;

/// A simulated stream of any detector that takes one, with its times rounded to the steps of a compact stream.
class StreamSample {
 public:
  StreamSample(const std::string& detector, int collisions, const Changes& changes = {});

  [[nodiscard]] const Signals& signals() const { return signals_; }
  [[nodiscard]] Reconstructor reconstructor(const Changes& changes = {}, const Options& options = {Backend::cpu}) const;

  /// Pushes pieces of these sizes in turn, over and over, and joins the results.
  [[nodiscard]] Tables run(Reconstructor& reconstructor, const Signals& signals, const std::vector<std::size_t>& pieces,
                           bool is_compact = false) const;
  [[nodiscard]] Tables run(const Signals& signals, const Changes& changes = {},
                           const Options& options = {Backend::cpu}) const;

  [[nodiscard]] std::map<std::string, double> quality(const Changes& changes = {}) const;

 private:
  const Detector& detector_;
  Changes changes_;
  Tables truth_;
  Signals signals_;
};

/// Without `events`, and without the tables that name hits by their rows.
Tables found_in(Tables result);

}  // namespace hitweave::test
