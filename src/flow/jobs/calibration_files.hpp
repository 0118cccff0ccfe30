#pragma once

#include <string>
#include <vector>

#include "flow/jobs/file_source.hpp"
#include "hitweave/calibrate.hpp"
#include "io/writer.hpp"

namespace hitweave::flow {

/// The first hits of some files in one batch, as many as a calibration takes.
io::EventBatch read_for_calibration(const FileInputs& inputs, Pipeline& pipeline);

/// Whether a setting was given or found, and holds for other runs too.
bool belongs_to_calibration(const Conditions& found, const std::string& key);

/// A folder with conditions.toml and its tables. It is claimed at once, so that a wrong place costs no work.
class CalibrationFolder {
 public:
  /// `inputs` are the hits and the settings file. The files that `given` names count too.
  CalibrationFolder(const io::Path& path, const Detector& detector, const Conditions& given,
                    std::vector<io::Path> inputs, bool force);

  void write(const Calibration& calibration, const std::vector<std::string>& hits);

 private:
  const Detector& detector_;
  io::Output output_;
};

}  // namespace hitweave::flow
