#include "detectors/panda/detector.hpp"

#include <fmt/format.h>

#include "detectors/ft/field.hpp"
#include "detectors/ft/formats/pandaroot_maps.hpp"
#include "detectors/panda/evaluate.hpp"
#include "detectors/panda/formats/parts.hpp"
#include "detectors/panda/settings.hpp"
#include "detectors/panda/simulate.hpp"
#include "detectors/panda/step.hpp"
#include "detectors/straws/stream.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::panda {
namespace {

using Need = ColumnSpec::Need;

ColumnSpec channel_column() { return {"channel", Type::int32, Need::required, {}, true}; }

/// The second of the columns, as the first and the last have their meanings.
Schema with_row(Schema schema) {
  schema.insert(schema.begin() + 1, {"row", Type::int64, Need::optional});
  return schema;
}

Schema event_columns() {
  Schema schema = straws::event_columns();
  schema.front() = channel_column();
  return with_row(schema);
}

StreamSpec stream_spec() {
  const StreamSpec plain = straws::stream_spec(channel_column());
  StreamSpec spec{with_row(plain.hits), plain.compact, ""};
  spec.references = {{"ft_tracks", "stt_track", "stt_tracks"},
                     {"stt_tracks", "ft_track", "ft_tracks"},
                     {"v0s", "collision", "collisions"}};
  for (const Part& part : parts()) {
    const std::string tracks = part.names("tracks");
    spec.references.push_back({tracks, "collision", "collisions"});
    spec.references.push_back({"collisions", fmt::format("first_{}", part.names("track")), tracks});
    for (const char* sign : {"positive", "negative"})
      spec.references.push_back({"v0s", fmt::format("{}_{}", sign, part.names("track")), tracks});
  }
  return spec;
}

std::vector<SetAside> set_aside() {
  std::vector<SetAside> kinds;
  for (const Part& part : parts()) {
    for (SetAside kind : part.tracker->set_aside) {
      kind.column = part.names(kind.column);
      kind.of = part.names;
      kinds.push_back(kind);
    }
  }
  kinds.push_back({"n_t0_set_aside", "of the time-of-flight candidates, out of time order or among too many", ""});
  return kinds;
}

std::vector<TrackHealth> track_health(const Settings& settings) {
  std::vector<TrackHealth> all;
  for (const Part& part : parts()) {
    all.push_back(part.tracker->track_health(conditions_of_part(part.names.part, {settings, {}}).settings).front());
    all.back().of = part.names;
  }
  return all;
}

OwnFormats own_formats() {
  return {.open_hits = open_parts, .read_truth = read_truth, .read_conditions = ft::read_pandaroot_maps};
}

/// Every straw with its channel.
Table geometry_table(const Conditions& conditions, bool /*per_channel*/) {
  Table all{"geometry", {{"channel", Type::int32}, {"straw", Type::int32}}};
  for (const char* name : {"x_cm", "y_cm", "z_cm", "dir_x", "dir_y", "dir_z", "half_length_cm"})
    all.columns.emplace_back(name, Type::float64);
  for (const Part& part : parts()) {
    const Table own = part.tracker->geometry(conditions_of_part(part.names.part, conditions), true);
    for (std::size_t row = 0; row < own.rows(); ++row) {
      const auto straw = static_cast<int>(own["straw"].integer(row));
      all.columns[0].push_back(part.channel_of(straw));
      all.columns[1].push_back(straw);
      for (Column& column : std::span(all.columns).subspan(2))
        column.push_back(own.find(column.name()) != nullptr ? own[column.name()].number(row) : 0.0);
    }
  }
  return all;
}

}  // namespace

const Detector& detector() {
  static const Detector both_trackers{
      .name = "panda",
      .title = "PANDA's two trackers together",
      .settings = reconstruction_settings(),
      .simulation_settings = simulation_settings(),
      .files = file_schemas(),
      .hits = event_columns(),
      .stream = stream_spec(),
      .formats = own_formats(),
      .max_event_rows = 1 << 20,
      .benchmark_rows = {.per_thread = 0x1p21},
      .result = result_tables(),
      .set_aside = set_aside(),
      .condition = field_condition(),
      .track_health = track_health,
      .truth = truth_schemas(),
      .evaluated = evaluated_schemas(),
      .column_evaluated_in_field = "z_exit_cm",
      .make_step = make_step,
      .make_simulator = make_simulator,
      .geometry = geometry_table,
      .evaluate = evaluate,
      .field = [](const Conditions& conditions) { return ft::field_table(conditions_of_part("ft", conditions)); },
  };
  return both_trackers;
}

}  // namespace hitweave::panda
