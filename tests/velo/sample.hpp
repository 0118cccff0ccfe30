#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "detectors/velo/flood_fill.hpp"
#include "hitweave/velo.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

using Picture = std::vector<velo::Pixel>;
using RawWords = std::vector<std::uint32_t>;

Conditions velo_conditions(const Changes& changes = {});

std::vector<Picture> simulate_velo(int events);

/// Each pixel of a sensor's corner is on with some chance.
Picture random_picture(int sensor, int columns, int rows, double occupancy, unsigned seed);

RawWords raw_of(Picture pixels, int bank_version = 2);

/// Where a bank's head is among an event's words.
std::size_t place_of_bank(const RawWords& raw, int bank);

Tables run_raw(const std::vector<RawWords>& events, const Conditions& conditions, const Options& options);
Tables run_pixels(const std::vector<Picture>& events, const Conditions& conditions, const Options& options);

/// Whether each event has the flood fill's clusters: sensor, size, id and mean.
testing::AssertionResult equals_flood_fill(const Tables& result, const std::vector<Picture>& events);

}  // namespace hitweave::test
