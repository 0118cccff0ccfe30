#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "detectors/registry.hpp"
#include "flow/jobs/evaluation.hpp"
#include "flow/jobs/inputs.hpp"

namespace hitweave::cli {

int evaluate(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const io::Path path = arguments.inputs.front();
  const io::RunRecord record = io::read_run_record(folder_of(path)).value_or(io::RunRecord());
  Tables result = read_tables(path, flow::result_schemas(detector, record.tables.contains("events")),
                              detector.evaluates_what_is_there);
  flow::ConditionLayers layers(detector);
  if (detector.evaluation_repeats_run) layers.apply(record, path.string());
  const auto needs_field = [&](const auto& table) {
    return record.column_types(table.first).contains(detector.column_evaluated_in_field);
  };
  if (std::ranges::any_of(detector.evaluated, needs_field)) layers.apply_with_condition_files(record, path.string());
  layers = with_flags(arguments, std::move(layers));
  if (detector.evaluation_repeats_run) layers.take_from_inputs({&arguments.truth, 1});
  const Conditions conditions = detector.evaluation_repeats_run ? layers.for_a_run() : layers.loaded();
  Tables sample = read_sample(detector, arguments.truth, record.inputs.empty() ? "" : record.inputs.front());
  const std::vector<Figure> figures = flow::evaluate(detector, conditions, sample, result, record.hit_order);
  Json document;
  for (const Figure& figure : figures) {
    const bool is_count = figure.unit.empty();
    if (!figure.value) {
      document[figure.name] = nullptr;
    } else {
      document[figure.name] = is_count ? Json(static_cast<std::int64_t>(*figure.value)) : Json(*figure.value);
    }
    if (arguments.json || !figure.value) continue;
    fmt::print("{:<24}{:>10.{}f}{}\n", figure.name, *figure.value, is_count ? 0 : 2, is_count ? "" : " " + figure.unit);
  }
  if (arguments.json) print_json(document);
  return 0;
}

}  // namespace hitweave::cli
