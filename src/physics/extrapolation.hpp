#pragma once

// A track with its errors, carried through fields and matter to a plane of constant z.

#include <functional>
#include <optional>
#include <vector>

#include "hitweave/table.hpp"
#include "physics/propagation.hpp"

namespace hitweave::physics {

/// Thin sheets across the beam, and a gas between them.
struct Matter {
  struct Sheet {
    double z, x0;
    double loss_share = 1;  ///< of `loss_gev_per_x0`; a metal takes less than a gas or a plastic
  };
  std::vector<Sheet> sheets = {};  ///< by z
  double x0_per_cm = 0;
  double scattering_per_x0 = 0;
  double loss_gev_per_x0 = 0;  ///< of a fast particle
  double mass_gev = 0;
  double unmeasured_qop = 0;  ///< adds to the size of q/p in scattering, where the field cannot measure that
};

struct UncertainTrack : TrackAtPlane {
  Matrix5 covariance{};
  double path = 0;  ///< negative against the particle's direction
};

/// Returns false if the particle stops, or turns away from the plane. A sheet at the start or at the end counts as
/// lying just behind that z.
bool carry(const Field& field, const Matter& matter, double z, UncertainTrack& track);

/// What a measurement of x - tilt * y with this variance does to the errors.
void measure_u(UncertainTrack& track, double tilt, double variance);

/// The table that `hitweave::extrapolate` gives, from `track_of(row)`. That is called from several threads.
Table table_of_tracks(std::size_t rows, double z,
                      const std::function<std::optional<UncertainTrack>(std::size_t)>& track_of);

/// The five `sigmas` and the ten `correlations` of one row of a table.
Matrix5 covariance_in(const Table& table, std::size_t row, const std::array<const char*, 5>& sigmas,
                      const std::array<const char*, 10>& correlations);

}  // namespace hitweave::physics
