#pragma once

#include <cstdint>

#include "io/reader.hpp"

namespace hitweave::io {

/// What the ending of an output's name asks for, in any letter case.
enum class Ending : std::uint8_t { none, hdf5, root, columnar, csv, text, mdf, bin, html, other_format };

Ending ending_of(const Path& output);

/// `choices` completes "it can be ".
[[noreturn]] void refuse_ending(const Path& output, std::string_view choices);

}  // namespace hitweave::io
