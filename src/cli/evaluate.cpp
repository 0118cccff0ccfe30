#include <fmt/format.h>

#include "api/detectors.hpp"
#include "api/inputs.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "io/run_record.hpp"

namespace hitweave::cli {

int evaluate(const Arguments& arguments) {
  const Detector& detector = detector_named(arguments.detector);
  const Tables result = read_tables(arguments.inputs.front(), detector.evaluated);
  const std::string record = io::read_run_record(folder_of(arguments.inputs.front()));
  const Conditions conditions = with_files_loaded(
      detector, {settings_from(arguments, detector, detector.evaluation_repeats_run ? record : ""), {}});
  const std::vector<Figure> figures =
      detector.evaluate(conditions, read_sample(detector, arguments.truth, io::recorded_input(record)), result);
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
