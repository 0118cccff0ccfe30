#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/schema.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave {

namespace compute {
class Algorithm;
class Device;
}  // namespace compute

/// Makes a sample: the table `hits`, and the truth.
class Simulator {
 public:
  virtual ~Simulator() = default;

  /// An event depends on the seed and its number alone. May be called from several threads.
  [[nodiscard]] virtual Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const = 0;

  /// How many to ask for at once.
  [[nodiscard]] virtual std::int64_t events_per_piece() const { return 200; }
};

/// One figure of merit. It has no value where nothing could be counted.
struct Figure {
  std::string name;
  std::optional<double> value;
  std::string unit;

  /// What it was made from, for plots. A share has 0 or 1 for each of these rows of the particles or of the tracks.
  std::vector<double> samples = {};
  std::vector<std::size_t> rows = {};
};

/// A count in the `events` table of hits that were set aside.
struct SetAside {
  std::string column;
  std::string reason;
  std::string if_most;  ///< what is probably wrong if this befalls most hits; empty if that is no error
};

/// How a detector takes hits that come in time order, without events.
struct StreamSpec {
  Schema hits;  ///< empty if it does not

  /// A column of the second table that numbers groups of rows along the stream. Kernels write 1 where a group begins.
  std::string group_column;
};

/// All that the command line and the API know of a detector. api/detectors.cpp lists them.
struct Detector {
  std::string name;
  std::string title;

  std::vector<Setting> settings;
  std::vector<Setting> simulation_settings;
  std::map<std::string, Schema> files;  ///< the settings that name a table file

  Schema hits;                        ///< after the `event` column
  StreamSpec stream = StreamSpec();   // with braces, GCC 12 sees an unset string
  bool reads_lhcb_files = false;      ///< raw events as in core/lhcb.hpp, and Allen's geometry
  bool reads_alice_files = false;     ///< event.N.dump
  std::string pandaroot_prefix = {};  ///< of its branches of hits and of true points
  bool runs_on_fpga = false;
  std::size_t max_event_rows;
  std::vector<ResultSpec> result;
  std::vector<SetAside> set_aside;

  /// What is probably wrong if hardly any hits are rows of the last table. Empty if that says nothing.
  std::string if_few_used = {};

  /// What `evaluate` reads of a sample, and of a result.
  std::map<std::string, Schema> truth;
  std::map<std::string, Schema> evaluated;
  bool evaluation_repeats_run = false;  ///< with a plain algorithm, which needs the same settings

  std::unique_ptr<compute::Algorithm> (*make_algorithm)(const Conditions&, compute::Device&);
  std::unique_ptr<Simulator> (*make_simulator)(const Conditions&);
  Table (*geometry)(const Conditions&, bool per_channel);
  std::vector<Figure> (*evaluate)(const Conditions&, const Tables& sample, const Tables& result);
};

}  // namespace hitweave
