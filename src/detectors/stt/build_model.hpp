#pragma once

#include <vector>

#include "detectors/stt/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

/// All that the kernels read besides the hits. The vectors go by slot, but for `slot_of_id`.
struct Constants {
  Model model;
  std::vector<int> slot_of_id;
  std::vector<Wire> wires;
  std::vector<Skew> skews;
  std::vector<Straw> straws;
  std::vector<float> time_offsets, flight_times;
  double most_delay_ns;  // of any straw: its offset and flight time, either way
};

Material material_of(const Settings& settings);

Constants build_model(const Conditions& conditions);

}  // namespace hitweave::stt
