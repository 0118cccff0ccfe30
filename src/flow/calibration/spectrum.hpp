#pragma once

#include <vector>

#include "flow/calibration/setup.hpp"

namespace hitweave::calibration {

/// A first r(t) and first offsets for a kind of straws, from their drift spectra alone. Tracks light a straw evenly, so
/// the share of the hits that come before a time is its radius over the straw's. Each straw's offset is the shift that
/// lays its spectrum on the common one.
math::Curve from_spectra(const Setup& setup, int kind, std::vector<double>& offsets);

}  // namespace hitweave::calibration
