#pragma once

#include <span>
#include <vector>

#include "flow/calibration/constants.hpp"

namespace hitweave::calibration {

/// A row of the table `residuals`, with what the fits need of it.
struct Contact {
  int straw;
  int row;  ///< of the hits, or -1 if the straw was silent
  bool is_on_track;
  float side, residual, sigma, distance, along, angle;

  // For a hit on the track.
  float hit_sigma;
  float fitted_radius;  ///< unlike the drift radius and the unbiased distance, it does not go with the residual
  int knot;             ///< of r(t), before that radius; -1 if the hit says nothing of times
  float share;          ///< of the way to the next knot
  float speed;          ///< dr/dt there

  /// The chi2 falls by twice this for each cm that the residual falls.
  [[nodiscard]] double force() const { return residual / (sigma * sigma); }
};

struct FoundTrack {
  std::size_t first, last;  ///< of its contacts
  int first_row, last_row;  ///< of its event's hits, or in a stream those around it
  double weight;            ///< less than 1 if it fits badly
  double p_gev;
};

/// The tracks that one set of constants gives.
struct Round {
  std::vector<Contact> contacts;
  std::vector<FoundTrack> tracks;
  std::optional<Survey::MomentumCheck> momenta;
  std::size_t hits_on_tracks = 0, hits_searched = 0;

  Round(const Setup& setup, const Constants& constants, const Tables& result);

  [[nodiscard]] std::span<const Contact> of(const FoundTrack& track) const {
    return std::span(contacts).subspan(track.first, track.last - track.first);
  }
  [[nodiscard]] double share_on_tracks() const {
    return hits_searched > 0 ? static_cast<double>(hits_on_tracks) / static_cast<double>(hits_searched) : 0;
  }
};

}  // namespace hitweave::calibration
