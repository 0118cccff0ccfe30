#pragma once

#include <span>
#include <vector>

#include "detectors/detector.hpp"
#include "detectors/survey.hpp"

namespace hitweave::calibration {

/// What stays the same in all rounds: the straws, and the hits. Straws and layers are known by their place here.
struct Setup {
  struct Straw {
    int id, layer;
    int kind;  ///< straws of one radius share their r(t) and their resolution
    bool is_masked;
    double given_offset_ns;
  };

  Setup(const Detector& own, Conditions start, const Batch& hits);

  const Detector& detector;
  Conditions given;
  Survey survey;
  std::vector<Straw> straws;     ///< layer by layer, in the order in which they stand
  std::vector<int> first_straw;  ///< of each layer, and the end of the last
  std::vector<double> radii;     ///< of each kind

  Batch batch;
  std::vector<int> straw_of_row;  ///< or -1 for one that is unknown or masked
  std::span<const float> times;   ///< empty unless the hits are events with drift times
  bool has_times;                 ///< they are those, or a stream

  [[nodiscard]] bool is_stream() const { return batch.event_offsets.empty(); }
  [[nodiscard]] int straw_with(int id) const { return id >= 0 && id < std::ssize(places_) ? places_[id] : -1; }

 private:
  std::vector<int> places_;
};

}  // namespace hitweave::calibration
