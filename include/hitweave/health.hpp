#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hitweave/settings.hpp"
#include "hitweave/table.hpp"

namespace hitweave {

/// `unjudged` means too few hits, or `health.check = false`.
enum class Verdict : std::uint8_t { unjudged, healthy, unhealthy };

std::string_view name_of(Verdict verdict);

/// Whether the conditions fit the data. docs/health.md has the rules.
struct Health {
  Verdict verdict = Verdict::unjudged;

  /// Shares from 0 to 1, such as `hits_on_tracks` and `straight_tracks`, where there was anything to count.
  std::map<std::string, double> figures;

  /// What is wrong, with the likely causes.
  std::vector<std::string> findings;

  /// Most hits were set aside, as for a wrong unit. The first finding says why.
  bool is_misread = false;
};

/// Judges many results together. It only adds up counts, so the verdict does not depend on the batches.
class HealthMonitor {
 public:
  using Counts = std::map<std::string, std::int64_t>;

  /// `settings` are those of `Reconstructor::conditions`.
  HealthMonitor(std::string_view detector, const Settings& settings);

  void add(const Tables& result);

  /// For the counts of another monitor with the same settings, as on another machine.
  void add(const Counts& counts);
  [[nodiscard]] const Counts& counts() const { return counts_; }

  [[nodiscard]] Health health() const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
  Counts counts_;
};

}  // namespace hitweave
