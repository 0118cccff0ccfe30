#pragma once

#include <vector>

#include "detectors/straws/stream.hpp"
#include "detectors/stt/model.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::stt {

/// All that the kernels read besides the hits. The vectors go by slot.
struct Constants {
  Model model;
  straws::HitRules hits;
  std::vector<Wire> wires;
  std::vector<Skew> skews;
  std::vector<Straw> tubes;
  std::vector<float> time_offsets;
  std::vector<straws::StrawName> names;
};

Material material_of(const Settings& settings);

Constants build_model(const Conditions& conditions);

}  // namespace hitweave::stt
