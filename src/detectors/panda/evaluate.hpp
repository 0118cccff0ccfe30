#pragma once

#include <map>
#include <string>
#include <vector>

#include "detectors/detector.hpp"

namespace hitweave::panda {

std::map<std::string, Schema> truth_schemas();
std::map<std::string, Schema> evaluated_schemas();

/// docs/panda.md defines the figures.
/// A folder with `ft/` and `stt/`, or PandaRoot's files, has tables of hits for each tracker in place of the one.
std::optional<Tables> read_truth(const Detector& detector, const io::Path& path, const io::Path& known_hits);

std::vector<Figure> evaluate(const Conditions& conditions, const Tables& sample, const Tables& result);

}  // namespace hitweave::panda
