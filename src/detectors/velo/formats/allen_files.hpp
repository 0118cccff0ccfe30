#pragma once

// The binary files of LHCb's Allen: one event's VELO banks, and the VELO's geometry.

#include <utility>

#include "detectors/velo/formats/raw_event.hpp"
#include "io/reader.hpp"

namespace hitweave::lhcb {

bool has_bin_ending(const io::Path& path);

/// Either layout. A file that is cut short is an `InputError` with the offset.
void read_allen_event(const io::Path& path, RawEvent& event);

/// The .bin files of a folder, with the numbers in their names in numeric order.
std::vector<io::Path> allen_events_in(const io::Path& folder);

/// Any of the four blobs, as a table of sensors and one of pixel columns.
std::pair<Table, Table> read_allen_geometry(const io::Path& path);

}  // namespace hitweave::lhcb
