#include "io/output_name.hpp"

#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/csv_reader.hpp"

namespace hitweave::io {

Ending ending_of(const Path& output) {
  constexpr std::array<std::pair<Ending, std::string_view>, 7> kEndings{{
      {Ending::hdf5, ".h5 .hdf5 .hdf .he5 "},
      {Ending::root, ".root "},
      {Ending::text, ".txt .dat "},
      {Ending::mdf, ".mdf "},
      {Ending::bin, ".bin "},
      {Ending::html, ".html .htm "},
      {Ending::other_format,
       ".arrows .orc .avro .rntuple .npy .npz .pkl .pickle .mat .nc .fits "
       ".zarr .sqlite .sqlite3 .db .tsv .json .jsonl .ndjson .xml .yaml .yml .toml .md .xls .xlsx .ods .zip .7z .tar "
       ".tgz .gz .xz .zst .bz2 .lz4 .dump .pdf .png .jpg .jpeg .svg "},
  }};
  if (has_csv_ending(output)) return Ending::csv;
  if (!columnar_ending_of(output).empty()) return Ending::columnar;
  const std::string ending = lower_case(output.extension().string());
  for (const auto& [kind, endings] : kEndings) {
    if (!ending.empty() && endings.find(ending + " ") != std::string_view::npos) return kind;
  }
  return Ending::none;
}

void refuse_ending(const Path& output, std::string_view choices) {
  throw InputError(fmt::format("{} names a format, {}, in which this output cannot be written; it can be {}",
                               output.string(), output.extension().string(), choices));
}

}  // namespace hitweave::io
