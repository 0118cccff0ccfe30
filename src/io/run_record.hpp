#pragma once

// run.toml: how a result or a sample was made. docs/formats.md describes its keys.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hitweave/health.hpp"
#include "hitweave/table.hpp"

namespace hitweave::io {

inline constexpr int kFormatVersion = 1;
inline constexpr const char* kRunRecordName = "run.toml";

/// What is empty is not written.
struct RunRecord {
  std::string program_version = HITWEAVE_VERSION;
  std::string command;     ///< that made the tables
  std::string written_by;  ///< the subcommand that wrote this copy of them, and may replace it
  std::string detector;
  std::string backend, device, isa;

  std::string seed;
  std::optional<std::int64_t> simulated_events;

  std::vector<std::string> inputs, input_hashes;
  std::vector<std::int64_t> input_bytes;
  std::vector<std::int64_t> hit_order;  ///< see flow/jobs/hit_order.hpp

  std::optional<bool> is_stream;                   ///< older records show that only by the type of the key `track`
  std::string events;                              ///< the range of the inputs that it has
  std::optional<bool> reaches_start, reaches_end;  ///< of the inputs, if it has a range of events or of time
  std::vector<std::string> parts, missing;         ///< of a merge, and the gaps between them

  std::vector<std::int64_t> time_origins_ns;  ///< of each input, if a stream's is not 0
  std::vector<std::string> notices;

  std::vector<std::pair<std::string, Setting::Value>> settings;
  std::map<std::string, std::string> table_hashes;  ///< of the tables among the settings

  std::string verdict;
  std::vector<std::string> findings;
  std::map<std::string, double> figures;
  HealthMonitor::Counts health_counts;

  std::map<std::string, std::int64_t> rows;
  std::map<std::string, std::vector<std::pair<std::string, Type>>> tables;

  /// Nothing for a TOML document that is no record. A format newer than this program's is an `InputError`.
  static std::optional<RunRecord> from_toml(std::string_view document, std::string_view origin);
  /// Notes that these rows of a table were written.
  void count(const Table& more);

  [[nodiscard]] std::string to_toml() const;

  [[nodiscard]] std::set<std::string> table_names() const;
  [[nodiscard]] std::map<std::string, Type> column_types(const std::string& table) const;

  void set_health(const HealthMonitor& monitor);
  [[nodiscard]] Health health() const;
};

}  // namespace hitweave::io
