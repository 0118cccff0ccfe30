#pragma once

#include <memory>

#include "io/byte_reader.hpp"
#include "io/event_reader.hpp"

namespace hitweave::lhcb {

/// The events of an MDF file, a .bin file, or a folder with events.mdf or with .bin files, perhaps under raw/.
/// Their hits are one column of raw words, and they count from 0. Null if `path` is none of these.
std::unique_ptr<io::EventSource> open_raw_events(const io::Path& path, io::EventRange range);

/// Null, with the file left as it is, unless it is MDF.
std::unique_ptr<io::EventSource> open_mdf_events(io::ByteReader& file, io::EventRange range);

}  // namespace hitweave::lhcb
