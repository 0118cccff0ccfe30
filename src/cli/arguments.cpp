#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <charconv>

#include "api/detectors.hpp"
#include "core/text.hpp"
#include "io/run_record.hpp"

namespace hitweave::cli {

Options options_from(const Arguments& arguments) {
  return {backend_named(arguments.backend), arguments.device, arguments.threads, isa_named(arguments.isa),
          arguments.memory_bytes};
}

io::EventRange event_range_from(const Arguments& arguments) {
  io::EventRange range;
  const std::string_view text = arguments.event_range;
  if (text.empty()) return range;
  const auto read = [](std::string_view part, std::uint64_t& bound) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), bound);
    return part.empty() || (error == std::errc{} && end == part.data() + part.size());
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !read(text.substr(0, colon), range.first) ||
      !read(text.substr(colon + 1), range.last) || range.first > range.last) {
    throw InputError(fmt::format("--events takes a range such as 100:200, 100: or :200, not {}", shown(text)));
  }
  return range;
}

Settings settings_from(const Arguments& arguments, const Detector& detector, std::string_view earlier_run) {
  std::vector<Setting> all = detector.settings;
  all.insert(all.end(), detector.simulation_settings.begin(), detector.simulation_settings.end());
  Settings settings(std::move(all));
  if (!earlier_run.empty()) settings.apply_toml(io::recorded_settings(earlier_run), io::kRunRecordName);
  if (!arguments.config.empty()) {
    const std::string text = io::read_text(arguments.config);
    settings.apply_toml(io::is_run_record(text, arguments.config) ? io::recorded_settings(text) : text,
                        arguments.config);
    // A file that a settings file names lies beside it.
    for (const auto& [key, schema] : detector.files) {
      if (!settings.text(key).empty())
        settings.set(key, (io::Path(arguments.config).parent_path() / settings.text(key)).string());
    }
  }
  if (!arguments.geometry.empty()) settings.set("geometry", arguments.geometry);
  if (!arguments.mask.empty()) settings.set("mask", arguments.mask);
  for (const std::string_view assignment : arguments.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      throw InputError(fmt::format("--set takes KEY=VALUE, not {}", shown(assignment)));
    settings.parse(trimmed(assignment.substr(0, equals)), assignment.substr(equals + 1));
  }
  return settings;
}

Conditions conditions_from(const Arguments& arguments, const Detector& detector) {
  return with_files_loaded(detector, {settings_from(arguments, detector), {}});
}

std::vector<io::Path> files_read(const Arguments& arguments, const Detector& detector, const Settings& settings) {
  std::vector<io::Path> files(arguments.inputs.begin(), arguments.inputs.end());
  for (const auto& [key, schema] : detector.files) files.emplace_back(settings.text(key));
  return files;
}

std::string run_record(std::string_view command, const Detector& detector, const Settings& settings,
                       std::string_view details) {
  std::vector<Setting> used;
  for (Setting setting : settings.all()) {
    if (command != "simulate" && setting.key.starts_with("simulate.")) continue;
    if (detector.files.contains(setting.key) && !settings.text(setting.key).empty()) {
      setting.value = std::filesystem::absolute(settings.text(setting.key)).lexically_normal().string();
    }
    used.push_back(std::move(setting));
  }
  return fmt::format("{}command = \"{}\"\ndetector = \"{}\"\n{}\n[settings]\n{}", io::record_header(), command,
                     detector.name, details, Settings(used).to_toml(false));
}

}  // namespace hitweave::cli
