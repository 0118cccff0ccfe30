#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/schema.hpp"
#include "detectors/health_rules.hpp"
#include "detectors/own_formats.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave {

struct Survey;

/// Makes a sample: the table `hits`, and the truth.
class Simulator {
 public:
  virtual ~Simulator() = default;

  /// An event depends on the seed and its number alone. May be called from several threads.
  [[nodiscard]] virtual Tables events(std::uint64_t seed, std::int64_t first, std::int64_t count) const = 0;

  /// How many to ask for at once.
  [[nodiscard]] virtual std::int64_t events_per_batch() const { return 200; }
};

/// One figure of merit. It has no value where nothing could be counted.
struct Figure {
  std::string name;
  std::optional<double> value;
  std::string unit;

  /// What it was made from, for plots. A share has 0 or 1 for each of these rows of the particles or of the tracks.
  std::vector<double> samples = {};
  std::vector<std::size_t> rows = {};
  std::vector<double> true_momenta_gev = {};  ///< for each sample of a momentum's resolution
};

/// What changes from run to run and cannot be seen in the hits, such as the field. No run starts without it.
struct RunCondition {
  std::string name;

  /// Keys that each state it; the first has the simulation's value. Empty if there is no such condition.
  std::vector<std::string> sources;
  std::vector<std::string> modifiers;  ///< keys that an input carries with them; one without a default states it too
  std::string example;                 ///< KEY=VALUE, with a word on its meaning

  /// Fills in the settings that follow from others. May be null.
  void (*derive)(Conditions&);
  std::string (*describe)(const Conditions&);

  std::vector<std::string> companions = {};  ///< keys that an input carries too, and that state nothing by themselves

  /// What a record means that does not have these keys.
  std::map<std::string, Setting::Value> unless_recorded = {};
};

/// How a detector takes hits that come in time order, without events.
struct StreamSpec {
  Schema hits;     ///< empty if it does not
  Schema compact;  ///< the same in fewer bytes, with a counter that wraps around in place of the time

  /// A column of the second table that numbers groups of rows along the stream. Kernels write 1 where a group begins.
  std::string group_column;

  /// A column that names rows of a table under `events`, or has -1. Kernels count those from their slice's first.
  struct Reference {
    std::string table, column, target;
  };
  std::vector<Reference> references = {};

  [[nodiscard]] std::vector<Schema> forms() const {
    return hits.empty() ? std::vector<Schema>() : std::vector{hits, compact};
  }
};

/// A setting that the hits can reveal, such as which of two layouts they have.
struct Learning {
  bool (*is_open)(const Conditions&) = nullptr;

  /// The settings with what these rows reveal, if that is news. A contradiction is an `InputError`.
  std::optional<Settings> (*learn)(std::span<const ColumnView> hits, std::size_t first, std::size_t last,
                                   const Conditions&) = nullptr;
};

/// An input of the positions that the detector's first step would make. It goes through the later steps alone.
struct PointsSpec {
  Schema hits;  ///< empty if there is no such input. The first column is in no other form
  std::unique_ptr<compute::Step> (*make_step)(const Conditions&, compute::Device&) = nullptr;
  std::vector<std::string> tables_replaced = {};  ///< those of the first step
};

/// The rows in a batch of `bench`.
struct BenchmarkRows {
  double on_gpu = 0x1p26, per_thread = 0x1p19;
};

/// All that the rest of the library knows of a detector. Each folder here that has a detector.cpp defines one, as
/// `hitweave::FOLDER::detector()`.
struct Detector {
  std::string name;
  std::string title;

  std::vector<Setting> settings;
  std::vector<Setting> simulation_settings;
  std::map<std::string, Schema> files;  ///< the settings that name a table file

  Schema hits;                       ///< after the `event` column
  Schema raw_hits = Schema();        ///< words that the kernels decode, which may stand in for those
  StreamSpec stream = StreamSpec();  // with braces, GCC 12 sees an unset string
  PointsSpec points = PointsSpec();
  OwnFormats formats = OwnFormats();
  std::size_t max_event_rows;
  BenchmarkRows benchmark_rows = {};
  std::vector<ResultSpec> result;
  std::vector<SetAside> set_aside;

  RunCondition condition = RunCondition();
  std::vector<TrackHealth> (*track_health)(const Settings&) = nullptr;  ///< for each part with tracks; may be null
  Learning learning = {};

  /// What `evaluate` reads of a sample, and of a result.
  std::map<std::string, Schema> truth;
  std::map<std::string, Schema> evaluated;
  bool evaluation_repeats_run = false;         ///< with a plain algorithm, which needs the same settings
  std::string column_evaluated_in_field = {};  ///< `evaluate` needs the run's field for tracks that have this
  bool evaluates_what_is_there = false;        ///< any of those tables may be missing

  std::unique_ptr<compute::Step> (*make_step)(const Conditions&, compute::Device&);
  std::unique_ptr<Simulator> (*make_simulator)(const Conditions&);
  Table (*geometry)(const Conditions&, bool per_channel);
  std::vector<Figure> (*evaluate)(const Conditions&, const Tables& sample, const Tables& result);

  /// The field as a table, and tracks carried to a plane. Null for a detector that has none.
  Table (*field)(const Conditions&) = nullptr;
  Table (*extrapolate)(const Conditions&, const Table& tracks, double z_cm) = nullptr;

  Survey (*survey)(const Conditions&) = nullptr;  ///< null for a detector that `calibrate` does not take

  /// The form whose rows `track_hits` names.
  [[nodiscard]] const Schema& hits_of_tracks() const { return points.hits.empty() ? hits : points.hits; }

  /// The forms of a table of events, after its `event` column.
  [[nodiscard]] std::vector<Schema> event_forms() const {
    return points.hits.empty() ? std::vector<Schema>{hits} : std::vector{hits, points.hits};
  }
};

}  // namespace hitweave
