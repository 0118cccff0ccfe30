#pragma once

namespace hitweave::panda {

/// Fields are in GeV/c for each cm.
struct Stride {
  float z_end, length;  // it ends upstream
  float bz, by;
  float radial;   // the field away from the beam, for each cm from it
  float disc_x0;  // at its downstream end
  float pipe_radius, pipe_x0;
  float doubt = 0;  // GeV/c across the track, by which the field's kick there may be off
};

/// From the Forward Tracker's first layer to a little behind the target.
struct WayBack {
  static constexpr int kMostStrides = 48;
  Stride strides[kMostStrides];
  int n_strides;
  float z_first;
  float air_x0_per_cm, scattering_per_x0, loss_gev_per_x0, mass_squared;
  float pipe_loss_share;
};

}  // namespace hitweave::panda
