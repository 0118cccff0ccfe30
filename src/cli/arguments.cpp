#include "cli/arguments.hpp"

#include "core/text.hpp"

namespace hitweave::cli {

Options options_from(const Arguments& arguments) {
  Options options{backend_named(arguments.backend), 0, arguments.threads, isa_named(arguments.isa),
                  arguments.memory_bytes};
  options.devices = devices_named(arguments.devices, options.isa == Isa::automatic ? options.backend : Backend::cpu);
  if (arguments.tables) options.tables = split_at_commas(*arguments.tables);
  return options;
}

flow::ConditionLayers with_flags(const Arguments& arguments, flow::ConditionLayers layers) {
  if (!arguments.config.empty()) layers.apply_config(arguments.config);
  if (!arguments.geometry.empty()) layers.set("geometry", arguments.geometry);
  if (!arguments.mask.empty()) layers.set("mask", arguments.mask);
  for (const std::string& assignment : arguments.assignments) layers.assign(assignment);
  return layers;
}

Conditions conditions_for_run(const Arguments& arguments, const Detector& detector) {
  flow::ConditionLayers layers = with_flags(arguments, flow::ConditionLayers(detector));
  layers.take_from_inputs(arguments.inputs);
  return layers.for_a_run();
}

std::vector<io::Path> config_to_keep(const Arguments& arguments) {
  const io::Path config = arguments.config;
  const bool is_own_record =
      config.filename() == io::kRunRecordName && io::RunRecord::from_toml(io::read_text(config), arguments.config);
  if (config.empty() || is_own_record || std::filesystem::is_directory(config)) return {};
  return {config};
}

io::Claim claim_of(const char* writer, const Arguments& arguments, const Detector& detector, const Settings& settings) {
  io::Claim claim{writer, flow::files_named(detector, settings), arguments.force};
  for (const io::Path& config : config_to_keep(arguments)) claim.inputs.push_back(config);
  return claim;
}

}  // namespace hitweave::cli
