#pragma once

// A straw tracker as `calibrate` sees it.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hitweave/settings.hpp"
#include "hitweave/table.hpp"
#include "math/curve.hpp"
#include "math/vector3.hpp"

namespace hitweave {

struct Survey {
  struct Layer {
    int label;
    double straw_radius;
    std::vector<int> straws;  ///< their ids, in the order in which they stand

    // The rest is for the alignment, in a frame whose z runs across the layers.
    int turn_group = 0;  ///< layers with the same one turn together
    math::Vector3 across = {}, normal = {};
    double z = 0;                    ///< of its middle
    std::vector<double> rises = {};  ///< in a tilted layer: the z of each straw's middle, less that
    double bend_cm = 0;              ///< how far the field has moved a track in x by here, for each unit of q/p
    double scattering = 0;           ///< the variance of the angle from here to the next layer, at 1 GeV/c
  };
  std::vector<Layer> layers;

  /// Of a track: 2 in a projection, 4 for a line, and 5 in a field. 0 if the layers cannot be aligned.
  int track_parameters = 0;

  /// The worst resolution that its search can work with, as a share of the radius. The first rounds assume it.
  double widest_sigma = 0;

  /// Changes the settings that depend on the resolution, in cm.
  std::function<void(Settings&, double sigma)> allow_for;

  bool aligns_depth = false;  ///< its tracks are steep enough to tell where the layers are along z

  double most_turn_rad = 1;  ///< beyond this its search loses tracks, although its fit follows the layers

  /// What a stream starts from, as it shows no drift spectrum.
  std::optional<math::Curve> radius_of_time = std::nullopt;

  /// By how much the q/p of some tracks are too high, from those among them whose momentum is known.
  struct MomentumCheck {
    double excess_qop;
    std::string source;  ///< such as "200 elastic antiprotons"
  };
  std::function<std::optional<MomentumCheck>(const Table& tracks)> check_momenta = nullptr;
};

}  // namespace hitweave
