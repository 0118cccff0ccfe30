#pragma once

// Every form of input that a detector takes, behind one interface, for tests that hold for all of them.

#include <array>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "io/event_reader.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

/// A hit's values in the order of its form's columns. A double holds each of them exactly.
using HitRow = std::array<double, 5>;
using HitRows = std::vector<HitRow>;

struct Form {
  std::string name;
  const Detector* detector;
  Table columns;
  Changes small;                  ///< settings for quick events that still have results
  std::vector<Changes> variants;  ///< settings that take other paths through the kernels

  [[nodiscard]] bool is_stream() const { return name.ends_with("stream"); }
  [[nodiscard]] bool is_raw() const { return name == "banks"; }
  [[nodiscard]] Conditions conditions(std::size_t variant = 0) const;

  /// A stream is one event, with the hits of all its collisions.
  [[nodiscard]] std::vector<HitRows> simulate(std::uint64_t seed, int events) const;
  [[nodiscard]] io::EventBatch batch_of(const std::vector<HitRows>& events) const;

  /// The first way in which a result is not sound: a count that does not add up, an index out of range, or a value
  /// that is not finite. Empty if there is none.
  [[nodiscard]] std::string fault_in(const Tables& result, const std::vector<HitRows>& events) const;
};

const std::vector<Form>& all_forms();
const Form& form_named(const std::string& name);

inline void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

}  // namespace hitweave::test
